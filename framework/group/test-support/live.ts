import { randomBytes } from 'node:crypto'
import { expect, onTestFinished } from 'vitest'
import { switchUnderTest } from '../../../sim/test-support/server.ts'
import { AgentProcess } from '../../agent/process.ts'
import type { Agent } from '../../api/agent.ts'
import { createLogger } from '../../base/log.ts'
import type { Database } from '../../store/database.ts'
import { SwitchClient } from '../../switch/client.ts'
import { registerAgent } from '../../switch/register.ts'

export const PATIENT = { timeout: 60_000, interval: 20 }

/** Three new agents on the Switch under test, deleted when the test ends. */
export async function liveFriends() {
  const { url: server, registrationToken, real, close } = await switchUnderTest()
  const suffix = randomBytes(3).toString('hex')
  const log = await createLogger({ level: process.env.LOG_LEVEL ?? 'error' })
  const running: AgentProcess[] = []
  const agents = await Promise.all(
    ['ann', 'bob', 'cat'].map(async (first) => {
      const name = `${first}-${suffix}`
      const { id, apiKey: key } = await registerAgent({ server, registrationToken, name, description: 'A test' })
      return { name, id, key, client: new SwitchClient({ server, key, agentId: id }) }
    }),
  )
  onTestFinished(async () => {
    await Promise.all(running.map((agent) => agent.stop()))
    for (const { client } of agents) await client.http.request('DELETE', client.path, {})
    await close()
  })

  async function addRoom(): Promise<string> {
    const { id } = (await agents[0].client.call(
      'create_room',
      {
        name: `room-${suffix}`,
        description: 'A test',
        agent_names: agents.map(({ name }) => name),
        roles: [{ name: 'soul', instructions: 'Be kind.', exclusive: true }],
        internal_only: true,
      },
      { timeout: 120_000 },
    )) as { id: string }
    // Joining is asynchronous, and a post fails until it is done.
    for (const { client } of agents) await expect.poll(() => client.post(id, 'Hello'), PATIENT).toBeTruthy()
    return id
  }

  /** Starts an agent that knows the room with this id as `ledger`. */
  async function start<T>(index: number, room: string, setup: (agent: Agent) => T, database?: Database) {
    const made: T[] = []
    const { name, id, key } = agents[index]
    const plugins = [{ name: 'test', setup: (agent: Agent) => made.push(setup(agent)) }]
    const agent = new AgentProcess({ name, id, key, server, plugins, log, rooms: { ledger: room } }, { database })
    running.push(agent)
    await agent.start()
    return { it: made[0], name, stop: () => agent.stop() }
  }

  return { real, agents, addRoom, start }
}
