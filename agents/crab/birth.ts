import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline/promises'
import { type Agent, Folder, SwitchAgentsError, z } from 'switch-agents'
import type { Config } from './config.ts'
import { conceive } from './genome.ts'
import type { Identity } from './views.ts'

const PATIENCE = 60_000

const Stored = z.object({
  version: z.literal(1),
  name: z.string(),
  genome: z.string().regex(/^[0-9a-f]{64}$/),
  interests: z.array(z.string()),
  styles: z.array(z.string()),
  temperament: z.string(),
  born: z.number(),
})

/** The crab that lives in `den`, which is born now if there is none. */
export async function identityIn(den: string, agent: Agent, config: Config): Promise<Identity> {
  const file = join(den, 'identity.json')
  if (!existsSync(file)) {
    const isAsked = config.keys === undefined && process.stdin.isTTY && process.stdout.isTTY
    const { name = agent.name, keys = String(agent.random()) } = isAsked ? await interview(config.name) : config
    const identity = { ...conceive(name, keys), born: agent.clock.now() }
    new Folder(den).write('identity.json', JSON.stringify({ version: 1, ...identity }, null, 2), { mode: 0o600 })
    agent.log.info({ interests: identity.interests, temperament: identity.temperament }, `${name} has hatched`)
  }
  try {
    return Stored.parse(JSON.parse(readFileSync(file, 'utf8')))
  } catch (cause) {
    const fix = 'Upgrade switch-agents, restore the file, or move it aside to hatch a new crab with the same memories.'
    throw new SwitchAgentsError('crab_identity', `${file} is damaged or from a newer version.`, fix, { cause })
  }
}

/** A question that gets no answer takes its default, so an unattended terminal holds nothing up. */
async function interview(givenName: string | undefined): Promise<{ name?: string; keys?: string }> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout })
  const ended = new Promise<string>((resolve) => terminal.once('close', () => resolve('')))
  terminal.once('SIGINT', () => {
    terminal.close()
    process.exit(130)
  })
  const ask = async (question: string): Promise<string | undefined> => {
    const answer = terminal.question(question, { signal: AbortSignal.timeout(PATIENCE) }).catch(() => '')
    return (await Promise.race([answer, ended])).trim() || undefined
  }
  const name = givenName ?? (await ask('An egg is stirring. What is its name? '))?.slice(0, 40)
  const keys = await ask('Mash some keys, then press Enter: ')
  terminal.close()
  return { name, keys }
}
