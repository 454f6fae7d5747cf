import { type Agent, messageOf, SwitchAgentsError, withDeadline } from 'switch-agents'
import { runCommand } from 'switch-agents/brain'
import type { Config } from './config.ts'
import { clip } from './text.ts'

const HOOK_LIMIT = 30_000

/** Runs a hook, if there is one, with `input` as JSON on its standard input. Gives what it printed. */
export async function runHook(
  { baseDir, clock }: Agent,
  { hooks }: Config,
  name: keyof Config['hooks'],
  input: object,
  signal: AbortSignal,
): Promise<string> {
  const command = hooks[name]
  if (!command) return ''
  const deadline = { clock, signal, reason: () => new Error(`it took over ${HOOK_LIMIT / 1_000} s`) }
  try {
    const { status, stdout, stderr } = await withDeadline(HOOK_LIMIT, deadline, (signal) =>
      runCommand(command, { cwd: baseDir, input: JSON.stringify(input), signal }),
    )
    if (status !== 0) throw new Error(clip(stderr.trim(), 500) || `it ended with status ${status}`)
    return stdout.trim()
  } catch (error) {
    const reason = `The ${name} hook stopped this turn: ${messageOf(error).replace(/\.$/, '')}.`
    throw new SwitchAgentsError('hook_failed', reason, `It is \`hooks.${name}\` in my config.`)
  }
}
