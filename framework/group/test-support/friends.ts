import { VirtualClock } from '../../../sim/clock.ts'
import { inProcessNetwork } from '../../../sim/in-process.ts'
import { Laptop } from '../../../sim/laptop.ts'
import { seededRandom } from '../../../sim/random.ts'
import { type Dialect, StandIn } from '../../../sim/server/index.ts'
import { AgentProcess } from '../../agent/process.ts'
import type { Agent } from '../../api/agent.ts'
import type { Logger } from '../../base/log.ts'
import { Database, IN_MEMORY } from '../../store/database.ts'
import { SwitchClient } from '../../switch/client.ts'
import { withRoster } from '../roster.ts'

const SERVER = 'http://127.0.0.1'
const THIS_RELEASE = { AgentProcess, Database }

interface Start<T> {
  disk?: Database
  skew?: number
  release?: typeof THIS_RELEASE
  /** Called before the agent connects. */
  onPrepared?(it: T): unknown
}

/** Real agents on a stand-in and a virtual clock. All are in `ledger` and `den`, and the roster leaves out `eve`. */
export function friends<T>(dialect: Dialect, setup: (agent: Agent) => T, seed = 1) {
  const clock = new VirtualClock()
  const random = seededRandom(seed)
  const standIn = new StandIn({ dialect, clock, random })
  const agents = ['ann', 'bob', 'cat', 'eve']
  const keys = new Map(agents.map((name) => [name, standIn.addAgent(name)]))
  const room = standIn.addRoom({ name: 'ledger', agents, instructions: withRoster('', [['ann', 'bob', 'cat']]) }).id
  standIn.addRoom({ name: 'den', agents, roles: { soul: { exclusive: true, instructions: 'Be kind.' } } })
  const warnings: string[] = []
  const warn = (...parts: unknown[]) => void warnings.push(String(parts.at(-1)))
  const log: Logger = { debug() {}, info() {}, warn, error: warn, child: () => log }
  const identity = (name: string) => ({ server: SERVER, key: keys.get(name)?.apiKey ?? '', id: keys.get(name)?.id })

  async function start(name: string, { disk, skew = 0, release = THIS_RELEASE, onPrepared }: Start<T> = {}) {
    const database = disk ?? (await release.Database.open(IN_MEMORY))
    const laptop = new Laptop(clock, 1, skew)
    const network = inProcessNetwork(standIn)
    const made: T[] = []
    const plugins = [{ name: 'test', setup: (agent: Agent) => made.push(setup(agent)) }]
    const process = new release.AgentProcess(
      { name, ...identity(name), plugins, log },
      { clock: laptop, random, network, database },
    )
    await process.prepare()
    onPrepared?.(made[0])
    await clock.run(process.start())
    return {
      it: made[0],
      name,
      disk: database,
      network,
      stop: () => clock.run(process.stop()),
      crash() {
        network.blackHole()
        laptop.kill()
      },
      closeLid(ms: number) {
        network.blackHole()
        clock.after(ms, () => network.restore())
        laptop.freeze(ms, true)
      },
    }
  }

  function client(name: string) {
    return new SwitchClient({
      ...identity(name),
      agentId: keys.get(name)?.id,
      clock,
      network: inProcessNetwork(standIn),
    })
  }

  return {
    clock,
    standIn,
    room,
    warnings,
    start,
    client,
    publish: (...groups: string[][]) =>
      clock.run(client('eve').call('update_room', { room_id: room, instructions: withRoster('', groups) })),
    count: (text: string) => standIn.messages('ledger').filter(({ body }) => body.includes(text)).length,
    /** Pushes everything so far out of the reach of a 0.9 server's history. */
    bury() {
      for (let line = 0; line < 1_100; line++) standIn.sayAs('eve', 'ledger', 'Chatter')
    },
  }
}
