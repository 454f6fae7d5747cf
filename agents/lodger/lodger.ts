import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { type Agent, type createAgent, definePlugin, type Plugin } from 'switch-agents'
import { Agenda } from './agenda.ts'
import { Config } from './config.ts'
import { consolidate } from './consolidation.ts'
import type { LoadResizer } from './files.ts'
import { joinFleet } from './fleet.ts'
import { Home } from './home.ts'
import { type Parts, UNHURRIED } from './parts.ts'
import { People } from './people.ts'
import { Privacy } from './privacy.ts'
import { pruneReceipts } from './receipts.ts'
import { Siblings } from './siblings.ts'
import { listen } from './talk.ts'
import { type Brain, Thinker } from './thinker.ts'

const NAME = 'lodger'
const NIGHTLY = '30 3 * * *'
const STORE_VERSION = 1

/** What tests replace. */
export interface Outside extends Brain {
  createAgent: typeof createAgent
  loadResizer: LoadResizer
}

export function createLodger(outside: Outside): Plugin<typeof Config> {
  return definePlugin({ name: NAME, config: Config, setup: (agent, config) => lodge(agent, config, outside) })
}

function lodge(agent: Agent, config: Config, outside: Outside, parent?: People): void {
  const { store, log } = agent
  store.set('version', store.get('version') ?? STORE_VERSION)
  const folder = config.folder?.replace(/^~(?=$|[\\/])/, homedir) ?? `lodgers/${agent.name}`
  const home = new Home(resolve(agent.baseDir, folder))
  const people = new People(store, () => parent?.owners() ?? config.owners)
  const privacy = new Privacy(agent, home, people)
  const thinker = new Thinker(agent, config, outside)
  const parts: Parts = { agent, config, home, people, privacy, thinker }

  agent.onStart(() => {
    home.furnish(agent.name)
    log.info({ folder: home.path, brain: thinker.program }, 'lodging')
    if (!thinker.program) log.warn('no brain: install Claude Code, Codex or OpenCode')
    if (people.owners().length === 0) log.warn(`no owner yet: to become it, write "@${agent.name} pair ${people.code}"`)
  })

  const siblingIn = (path: string): Plugin => ({
    name: NAME,
    setup: (sibling) => lodge(sibling, { ...config, folder: path }, outside, people),
  })
  const siblings = parent ? undefined : new Siblings(parts, siblingIn, outside.createAgent)
  listen({ ...parts, siblings, agenda: new Agenda(parts) }, outside.loadResizer)

  agent.cron(
    NIGHTLY,
    (ctx) => {
      // By when it was due, so that a late run spares those of events that have waited as long.
      pruneReceipts(store, ctx.due)
      return consolidate(parts, ctx)
    },
    { ...UNHURRIED, name: 'nightly', timezone: config.timezone },
  )
  if (config.fleet) joinFleet(agent, config.fleet, thinker)
}
