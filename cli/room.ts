import { ConfigError } from '../framework/base/errors.ts'
import type { SwitchClient } from '../framework/switch/client.ts'
import { checkHealth } from '../rooms/bootstrap/access.ts'
import { findRoom } from '../rooms/bootstrap/observe.ts'
import { suggest } from '../rooms/manifest/faults.ts'
import { type AgentFlags, clientFor, type LocalAgent, localAgents, openSite } from './project.ts'

export interface Member extends LocalAgent {
  client: SwitchClient
  roomId: string
}

/** This machine's agents that are in a room, or the one that `--as` names. There is at least one. */
export async function membersOf(room: string, flags: AgentFlags): Promise<[Member, ...Member[]]> {
  const project = await openSite(flags)
  const agents = localAgents(project, flags.as)
  await checkHealth(project.server)
  const names = new Set<string>()
  const looks = await Promise.allSettled(
    agents.map(async (agent): Promise<Member[]> => {
      const client = await clientFor(project, agent)
      const rooms = (await client.rooms()).map((each) => ({ ...each, archived: false }))
      for (const { name } of rooms) names.add(name)
      const found = findRoom(room, rooms, undefined, agent.rooms[room] ?? room)
      return found ? [{ ...agent, client, roomId: found.id }] : []
    }),
  )
  const [first, ...rest] = looks.flatMap((look) => (look.status === 'fulfilled' ? look.value : []))
  if (first) return [first, ...rest]
  const failed = looks.find((look) => look.status === 'rejected')
  if (failed) throw failed.reason
  const who = flags.as === undefined ? 'No agent on this machine is' : `${flags.as} is not`
  throw new ConfigError('unknown_room', `${who} in a room named ${room}.`, suggest(room, [...names]))
}
