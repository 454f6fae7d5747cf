import { z } from 'zod'
import { AgentProcess } from '../../../framework/agent/process.ts'
import type { Agent } from '../../../framework/api/agent.ts'
import type { Ledger } from '../../../framework/api/ledger.ts'
import { createLogger } from '../../../framework/base/log.ts'
import { LineTable } from '../../../framework/group/ledger/line-table.ts'
import { keyOf, type LineRecord } from '../../../framework/group/ledger/records.ts'
import { Database, IN_MEMORY } from '../../../framework/store/database.ts'
import { defineProtocol } from '../../../framework/switch/messages/lines.ts'
import { VirtualClock } from '../../clock.ts'
import { inProcessNetwork } from '../../in-process.ts'
import { StandIn } from '../../server/index.ts'
import { probe } from '../harness.ts'

const Notes = defineProtocol('NOTES/1', { NOTE: z.object({ text: z.string() }) })
const NOTE = { text: 'words '.repeat(20) }
const NAMES = ['ann', 'bob']
const WARM_UP = 300
const MEASURED = 600

type Counting = Ledger<typeof Notes, { count: number }>

// Two members and the stand-in share this process and a virtual clock, so the figure is all the work that a line causes.
probe(async ({ lines }: { lines: number }) => {
  const clock = new VirtualClock()
  const standIn = new StandIn({ dialect: '0.19', clock })
  const agents = NAMES.map((name) => ({ name, ...standIn.addAgent(name) }))
  standIn.addRoom({ name: 'ledger', agents: NAMES })
  const log = await createLogger({ level: 'error' })
  const ledgers: Counting[] = []
  const setup = (agent: Agent): void =>
    void ledgers.push(
      agent.ledger('ledger', Notes, {
        initial: () => ({ count: 0 }),
        apply: (state) => void state.count++,
        snapshot: true,
      }),
    )
  for (const { name, id, apiKey: key } of agents) {
    const database = await Database.open(IN_MEMORY)
    const table = new LineTable(database, 'ledger', Notes.NOTE.tag)
    for (let n = 0; n < lines / NAMES.length; n++) {
      const record: LineRecord = [clock.now() - lines + n, name, `evt_${n}`, 'NOTE', NOTE]
      table.set(keyOf(record), record)
    }
    const options = { name, id, key, log, server: 'http://127.0.0.1', plugins: [{ name: 'bench', setup }] }
    const agent = new AgentProcess(options, { clock, database, network: inProcessNetwork(standIn) })
    await agent.prepare()
    await clock.run(agent.start())
  }
  await clock.advance('1m')

  /** Both write at once, so that one of the two lines is late for somebody. */
  async function write(count: number): Promise<void> {
    for (let n = 0; n < count; n += ledgers.length) {
      const before = ledgers[0]?.state.count ?? 0
      await Promise.all(ledgers.map((ledger) => ledger.append(Notes.NOTE, NOTE)))
      await clock.advance('5s')
      if (before < lines || ledgers.some(({ state }) => state.count !== before + ledgers.length)) {
        throw new Error('A member lacks a line.')
      }
    }
  }
  await write(WARM_UP)
  const start = process.cpuUsage()
  await write(MEASURED)
  const { user, system } = process.cpuUsage(start)
  return { 'CPU for a line, ms': (user + system) / 1_000 / MEASURED }
})
