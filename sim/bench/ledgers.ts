import { formatCheckpoint, type LineRecord } from '../../framework/group/ledger/records.ts'
import { SwitchClient } from '../../framework/switch/client.ts'
import { seededRandom } from '../random.ts'
import { StandIn } from '../server/index.ts'
import { listen } from '../server/listen.ts'
import { type Benchmark, type Figures, inTemporaryFolder, runProbe } from './harness.ts'
import { KEEPERS, longLife } from './long-life.ts'

const LINES_PER_DOCUMENT = 200
const TEN_YEARS = 3_650 * 86_400_000

const restartWith = (lines: number) => (): Promise<Figures> =>
  inTemporaryFolder(async (home) => {
    await runProbe('ledger', { home, lines })
    return runProbe('ledger', { home, lines })
  })

const lineAmong = (lines: number) => (): Promise<Figures> => runProbe('ledger-line', { lines })

/** A real keeper joins a group whose checkpoints have this many SAMPLE lines, and is then started again. */
const keeperWith = (length: number) => (): Promise<Figures> =>
  inTemporaryFolder(async (home) => {
    const standIn = new StandIn({ dialect: '0.19' })
    const agents = KEEPERS.map((name) => ({ name, ...standIn.addAgent(name) }))
    const room = standIn.addRoom({ name: 'hermit-ledger', agents: KEEPERS }).id
    standIn.addRoom({ name: 'hermit-den', agents: KEEPERS, roles: { soul: { exclusive: true, instructions: '' } } })
    const served = await listen(standIn, { port: 0 })
    const lines = longLife(length, seededRandom(1), Date.now() - TEN_YEARS)
    for (const { name, id, apiKey } of agents) {
      const client = new SwitchClient({ server: served.url, key: apiKey, agentId: id })
      const own = lines.filter(({ author }) => author === name)
      const records = own.map(({ at, author, id, type, data }): LineRecord => [at, author, id, type, data])
      for (let from = 0; from < records.length; from += LINES_PER_DOCUMENT) {
        const content = formatCheckpoint(records.slice(from, from + LINES_PER_DOCUMENT))
        await client.writeDocument(room, {
          name: `ledger-HERMIT.1-${name}_${from + 1e6}`,
          description: 'Lines',
          content,
        })
      }
    }
    const { name, id, apiKey: key } = agents[0] as (typeof agents)[number]
    const stops = lines.filter(({ type }) => type === 'ARRIVAL_ANNOUNCED').length
    const input = { server: served.url, home, name, id, key, stops }
    const joined = await runProbe('keeper', input)
    const restarted = await runProbe('keeper', input)
    await served.close()
    return { 'resident after joining, MB': joined['resident, MB'] as number, ...restarted }
  })

export const LEDGER_BENCHMARKS: Benchmark[] = [
  { name: 'ledger', rounds: 3, cases: { '10,000 lines': restartWith(10_000), '100,000 lines': restartWith(100_000) } },
  { name: 'line', rounds: 3, cases: { 'among 1,000': lineAmong(1_000), 'among 100,000': lineAmong(100_000) } },
  { name: 'keeper', rounds: 1, cases: { new: keeperWith(0), '100,000 lines': keeperWith(100_000) } },
]
