import { claimant } from './connections.ts'
import type { Agent, Role, Room } from './model.ts'
import type { SwitchWorld } from './world.ts'

const ONLINE_AFTER_POLL_MS = 90_000
const IN_ROOM_AFTER_RENEWAL_MS = 6_000

function seenWithin(world: SwitchWorld, agent: Agent, room: Room | null, ms: number): boolean {
  return world.clock.now() - (agent.lastSeen.get(room) ?? Number.NEGATIVE_INFINITY) < ms
}

export function statusOf(world: SwitchWorld, agent: Agent, room: Room): string {
  const model = agent.profile.connection_model
  if (model === 'session_passive') return 'awaiting_manual_poll'
  const watching = agent.connections.size > 0 || seenWithin(world, agent, null, ONLINE_AFTER_POLL_MS)
  if (model === 'always_on') return watching ? 'live' : 'disconnected'
  if (claimant(agent, room) || seenWithin(world, agent, room, IN_ROOM_AFTER_RENEWAL_MS)) return 'live'
  if (model === 'session_addressable') return 'no_session'
  return watching ? 'dormant' : 'disconnected'
}

/** The agent's lease, unless it has lapsed. A lapsed one comes back if it is renewed before another agent takes it. */
export function liveLease(world: SwitchWorld, agent: Agent): Agent['lease'] {
  const { lease, connections } = agent
  if (!lease) return undefined
  const connected = world.traits.heldLeases ? connections.has(lease.session ?? '') : connections.size > 0
  return connected || world.clock.now() - lease.renewedAt < world.roleLapseMs ? lease : undefined
}

/** `holder` is the connection that the request names. A role that a placed session took is not that connection's. */
export function renewLease(world: SwitchWorld, { lease }: Agent, holder: string | undefined): boolean {
  if (!lease) return false
  const isHolder = holder === undefined ? lease.placement === undefined : holder === (lease.placement ?? lease.session)
  if (world.traits.heldLeases && !isHolder) return false
  lease.renewedAt = world.clock.now()
  return true
}

export function roleIn(world: SwitchWorld, agent: Agent, room: Room): string | null {
  const lease = liveLease(world, agent)
  return lease?.room === room ? lease.role.name : null
}

export function holdersOf(world: SwitchWorld, role: Role): Agent[] {
  const holders = [...world.agents.values()].filter((agent) => liveLease(world, agent)?.role === role)
  return holders.sort((a, b) => (a.lease?.order ?? 0) - (b.lease?.order ?? 0))
}

/** The one room that a connection or an MCP session acts in. */
export function sessionRoom(agent: Agent, session: string | undefined): Room | undefined {
  const connection = agent.connections.get(session ?? '')
  if (connection) return connection.rooms.size === 1 ? [...connection.rooms][0] : undefined
  for (const [room, bound] of agent.bindings) if (bound === session) return room
  return undefined
}
