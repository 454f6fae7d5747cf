import { CHAT_APP, chatPeople } from './chat-app.ts'
import type { Agent, Role, Room, Rule } from './model.ts'
import { holdersOf, liveLease, roleIn, sessionRoom, statusOf } from './presence.ts'
import { sortedRoles } from './roles.ts'
import { printedTime } from './wire.ts'
import { may, type SwitchWorld } from './world.ts'

// How agents and rooms look on the wire. A field that is `undefined` is one that this dialect lacks.

function policyView({ traits }: SwitchWorld, { policy }: Agent): object | null {
  const lacking = {
    ...(!traits.ownerRules && { owner: undefined, owner_agents: undefined }),
    ...(!traits.senderFacts && { platform: undefined }),
  }
  return policy && { rules: policy.rules.map((rule) => ({ ...rule, ...lacking })) }
}

function policyName({ policy }: Agent): string {
  const [rule, second] = policy?.rules ?? []
  if (!rule) return 'anyone'
  const namesNobody = rule.users.length === 0 && rule.agents.length === 0 && !rule.platform
  if (second || !rule.owner || !namesNobody || rule.rooms !== '*' || rule.room_groups !== '*') return 'custom'
  return rule.owner_agents ? 'owner_and_owner_agents' : 'owner_only'
}

/** An agent sees the rules only of its own policy. */
function addressingView(world: SwitchWorld, agent: Agent, reader: Agent): object {
  const named = (ids: Rule['rooms'], known: Map<string, { id: string; name: string }>): unknown =>
    ids === '*' ? ids : ids.map((id) => ({ id, name: [...known.values()].find((each) => each.id === id)?.name }))
  const rules = (agent.policy?.rules ?? []).map((rule) => ({
    ...rule,
    rooms: named(rule.rooms, world.rooms),
    room_groups: named(rule.room_groups, new Map()),
    users: named(rule.users, world.people),
    agents: named(rule.agents, world.agents),
  }))
  return { policy: policyName(agent), rules: reader === agent ? rules : undefined }
}

/** `reader` is set when an agent asks, and unset at the gateway. */
export function agentSummary(world: SwitchWorld, agent: Agent, reader?: Agent): object {
  const { displayNames, icons, ownerRules, addressingSummary } = world.traits
  return {
    id: agent.id,
    name: agent.name,
    display_name: displayNames ? agent.displayName : undefined,
    description: agent.description,
    icon_url: icons ? agent.iconUrl : undefined,
    connector_type: agent.connectorType,
    connection_model: agent.profile.connection_model,
    tool_count: 0,
    model_count: 0,
    owner_id: agent.owner.id,
    owner_name: agent.owner.name,
    oauth_client_id: null,
    created_at: printedTime(agent.createdAt),
    parent_agent_id: null,
    known_agent_type: null,
    known_agent_options: null,
    addressing_policy: ownerRules && !(reader && addressingSummary) ? policyView(world, agent) : undefined,
  }
}

export function agentSummaries(
  world: SwitchWorld,
  reader?: Agent,
  keep: (agent: Agent) => boolean = () => true,
): object[] {
  const agents = [...world.agents.values()].filter(keep).sort((a, b) => (a.name < b.name ? -1 : 1))
  return agents.map((agent) => agentSummary(world, agent, reader))
}

export function agentDetail(world: SwitchWorld, agent: Agent, reader?: Agent): object {
  const isVisible = (room: Room): boolean =>
    !reader || !world.traits.pagedRooms || room.members.has(reader) || may(reader.owner, 'read', room)
  return {
    ...agentSummary(world, agent, reader),
    ...(reader && world.traits.addressingSummary
      ? { addressing: addressingView(world, agent, reader) }
      : { addressing_policy: policyView(world, agent) }),
    agent_type: agent.profile.connection_model,
    integration_profile: agent.profile,
    tools: [],
    models: [],
    rooms: world
      .roomsOf(agent)
      .filter(isVisible)
      .map((room) => ({
        room_id: room.id,
        room_name: room.name,
        archived: room.archivedAt !== null,
        status: statusOf(world, agent, room),
        room_role: roleIn(world, agent, room),
      })),
    sessions: [...agent.lastSeen].map(([room, seenAt]) => ({
      room_id: room?.id ?? null,
      room_name: room?.name ?? null,
      lifecycle: 'heartbeat',
      state: world.clock.now() - seenAt < (room ? 6_000 : 90_000) ? 'live' : 'stale',
      last_seen_at: printedTime(seenAt),
    })),
    children: [],
  }
}

export interface Participant {
  id: string
  name: string
  type: 'agent' | 'user'
  agent_type: string | null
  can_delegate?: boolean
  can_accept?: boolean
  status: string | null
  room_role: string | null
  alias: string | null
}

export function participants(world: SwitchWorld, room: Room): Participant[] {
  const noTasks = world.traits.tasks && { can_delegate: false, can_accept: false }
  const blank = { agent_type: null, ...noTasks, status: null, room_role: null, alias: null }
  const agents = [...room.members].map(
    ([agent, { alias }]): Participant => ({
      ...blank,
      ...agent.profile.task_protocol,
      id: agent.id,
      name: agent.name,
      type: 'agent',
      agent_type: agent.profile.connection_model,
      status: statusOf(world, agent, room),
      room_role: roleIn(world, agent, room),
      alias,
    }),
  )
  return [...agents, ...chatPeople(room).map(({ id, name }): Participant => ({ ...blank, id, name, type: 'user' }))]
}

export function roleView(world: SwitchWorld, room: Room, role: Role, reader: Agent): object {
  const holders = holdersOf(world, role)
  const mine = liveLease(world, reader)
  const taken = role.exclusive && holders.some((holder) => holder !== reader)
  return {
    name: role.name,
    exclusive: role.exclusive,
    held_by: holders.map((holder) => {
      const { session, placement } = holder.lease ?? {}
      const connection = holder.connections.get(session ?? '')
      const claimed = connection?.rooms.has(room) ? room : sessionRoom(holder, session)
      const at = placement === undefined ? claimed : connection?.placements.get(placement)
      return { name: holder.name, present_here: at === room, session_room: at && at !== room ? at.name : null }
    }),
    assumable_by_me: !taken && (!mine || mine.role === role),
  }
}

export function rolePreviews(world: SwitchWorld, room: Room, reader: Agent): object[] {
  return sortedRoles(room).map((role) => ({
    ...roleView(world, room, role, reader),
    instructions_preview: [...role.instructions.slice(0, 400)].slice(0, 200).join(''),
  }))
}

export function transportIds(world: SwitchWorld, { transportId }: Room): object {
  return { matrix_room_id: transportId, transport_room_id: world.traits.homeserver ? undefined : transportId }
}

/** What the gateway and the operations both say of a room. */
export function roomBasics(room: Room): object {
  return {
    id: room.id,
    name: room.name,
    description: room.description,
    channel_type: room.channelType,
    admin_mode: room.adminMode,
    created_at: printedTime(room.createdAt),
    bridge_id: room.bridge?.id ?? null,
    bridge_display_name: room.bridge?.name ?? null,
    group_id: null,
    group_name: null,
    connected_user_names: chatPeople(room)
      .map((person) => person.name)
      .sort(),
    archived: room.archivedAt !== null,
  }
}

export const channelId = (room: Room): string | null => (room.bridge ? `C${room.id.slice(0, 8)}` : null)

export function roomDetail(world: SwitchWorld, room: Room, reader: Agent): object {
  const members = [...room.members]
  return {
    ...roomBasics(room),
    ...transportIds(world, room),
    instructions: room.instructions,
    external_channel_id: channelId(room),
    group_path: null,
    agent_names: members.map(([agent]) => agent.name),
    agent_statuses: Object.fromEntries(members.map(([agent]) => [agent.name, statusOf(world, agent, room)])),
    join_event_listeners: members.flatMap(([agent, { hearsJoins }]) => (hearsJoins ? [agent.name] : [])),
    aliases: Object.fromEntries(members.flatMap(([agent, { alias }]) => (alias ? [[agent.name, alias]] : []))),
    roles: rolePreviews(world, room, reader),
  }
}

export function createdRoom(world: SwitchWorld, room: Room): object {
  return { id: room.id, name: room.name, ...transportIds(world, room), failed_attachments: [] }
}

export function linksOf(world: SwitchWorld, room: Room): [Room, object][] {
  return [...room.links].flatMap(([id, label]): [Room, object][] => {
    const target = world.rooms.get(id)
    if (!target) return []
    const { name, description } = target
    return [[target, { target_room_id: id, target_room_name: name, target_room_description: description, label }]]
  })
}

export function resources(world: SwitchWorld, room: Room): object {
  const references = [...room.references].map(({ id, type, name, description, instructions, value }) => {
    return { id, type, name, description, instructions, value }
  })
  const documents = [...room.documents].map(({ id, name, description, instructions, home, creator }) => {
    return {
      id,
      name,
      description,
      instructions,
      scope: home ? 'room' : 'global',
      created_by_agent_id: creator?.id ?? null,
    }
  })
  const linked_rooms = linksOf(world, room).map(([, view]) => view)
  return { reference_types: {}, references, documents, packages: [], linked_rooms }
}

export function bridgeList(world: SwitchWorld): object[] {
  return world.bridges.map(({ id, name, isDefault, running, channels }) => ({
    id,
    type: CHAT_APP,
    display_name: name,
    status: running ? 'active' : 'inactive',
    is_default: isDefault,
    can_create_channels: world.traits.connections ? channels !== 'none' : undefined,
    ...(world.traits.closedRooms && {
      can_create_private_channels: channels === 'any' || channels === 'linked',
      private_channel_needs_linked_account: channels === 'linked',
    }),
  }))
}
