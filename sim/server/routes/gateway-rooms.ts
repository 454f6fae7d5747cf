import { z } from 'zod'
import { CHAT_APP, chatPeople } from '../chat-app.ts'
import { checkInvitation } from '../invitations.ts'
import { Role, type Room } from '../model.ts'
import { holdersOf, statusOf } from '../presence.ts'
import { defineRole, deleteRole, editRole, RoleEdit, sortedRoles } from '../roles.ts'
import {
  addUsers,
  checkVisibility,
  createRoom,
  deleteRoom,
  editRoom,
  invite,
  RoomEdit,
  RoomSpec,
  removeAgent,
} from '../rooms.ts'
import { channelId, roomBasics, transportIds } from '../views.ts'
import { Invalid, json, ok, printedTime, Refusal, type Reply } from '../wire.ts'
import { type Action, may, permitted, type SwitchWorld } from '../world.ts'
import { type Call, type Route, route } from './route.ts'

const ids = z.array(z.string())
/** Aliases and admin mode are dropped without a word. */
const NewRoom = RoomSpec.omit({ aliases: true, admin_mode: true }).extend({
  agent_names: ids.nullish(),
  agent_ids: ids.nullish(),
})
const Edit = RoomEdit.extend({ read_visibility: z.string().nullish(), write_visibility: z.string().nullish() })
const NewMembers = z.object({ agent_ids: ids, join_event_listeners: ids.nullish() })

export function roomFor(call: Call, action: Action): Room {
  const room = call.world.rooms.get(call.param('room'))
  if (!room) throw new Refusal(404, 'Room not found')
  return permitted(call.user, action, room)
}

function summary(room: Room): object {
  return {
    ...roomBasics(room),
    agent_count: room.members.size,
    connected_user_count: chatPeople(room).length,
    bridge_type: room.bridge ? CHAT_APP : null,
    external_channel_url: null,
    owner_id: room.owner.id,
    owner_name: room.owner.name,
    read_visibility: room.read_visibility,
    write_visibility: room.write_visibility,
  }
}

function roles(world: SwitchWorld, room: Room): object[] {
  return sortedRoles(room).map((role) => ({ ...role, held_by: holdersOf(world, role).map((agent) => agent.name) }))
}

function detail(world: SwitchWorld, room: Room): object {
  const agents = [...room.members.keys()]
  return {
    ...summary(room),
    ...transportIds(world, room),
    // Before 0.31, Switch fills in the owner only in the list.
    ...(!world.traits.workspaces && { owner_id: null, owner_name: null }),
    external_channel_id: channelId(room),
    instructions: room.instructions,
    protection_config: null,
    observe_config: null,
    agent_ids: agents.map((agent) => agent.id),
    agent_statuses: Object.fromEntries(agents.map((agent) => [agent.id, statusOf(world, agent, room)])),
    roles: roles(world, room),
    join_event_listeners: agents.filter((agent) => room.members.get(agent)?.hearsJoins).map((agent) => agent.id),
    archived_at: room.archivedAt === null ? null : printedTime(room.archivedAt),
  }
}

function list({ world, user, query }: Call): Reply {
  const term = query.search?.toLowerCase() ?? ''
  const rooms = [...world.rooms.values()]
    .filter((room) => may(user, 'read', room) && (query.include_archived === 'true' || room.archivedAt === null))
    .filter((room) => `${room.name}\n${room.description}`.toLowerCase().includes(term))
  return json(rooms.map(summary))
}

function create(call: Call): Reply {
  const { world, user } = call
  const body = call.body(NewRoom)
  const nameOf = (id: string): string => world.agentById(id).name
  const agent_names = body.agent_ids?.map(nameOf) ?? body.agent_names ?? []
  const join_event_listeners = body.agent_ids ? body.join_event_listeners?.map(nameOf) : body.join_event_listeners
  if (!body.bridge_id && agent_names.length === 0) throw new Invalid('Internal rooms require at least one agent')
  if (body.bridge_id && !body.channel_type) throw new Invalid('Creating a new bridge channel requires channel_type')
  checkInvitation(world, user, world.agentsNamed(agent_names))
  return json(
    detail(world, createRoom(world, user, { ...body, admin_mode: false, agent_names, join_event_listeners })),
    201,
  )
}

/** A change to a room, answered with the room. */
function change(line: string, apply: (call: Call, room: Room) => void): Route {
  const handle = (call: Call): Reply => {
    const room = roomFor(call, 'write')
    apply(call, room)
    return json(detail(call.world, room))
  }
  return route(line, handle, 400)
}

/** A change to a room's roles, answered with all of them. */
function changeRoles(line: string, apply: (call: Call, room: Room) => void): Route {
  const creates = line.startsWith('POST')
  const handle = (call: Call): Reply => {
    const room = roomFor(call, 'write')
    apply(call, room)
    return json(roles(call.world, room), creates ? 201 : 200)
  }
  return route(line, handle, creates ? 400 : 404)
}

export const gatewayRoomRoutes: Route[] = [
  route('GET /gateway/rooms', list),
  route('POST /gateway/rooms', create, 400),
  route('GET /gateway/rooms/:room', (call) => json(detail(call.world, roomFor(call, 'read')))),
  route('DELETE /gateway/rooms/:room', (call) => {
    deleteRoom(call.world, roomFor(call, 'delete'))
    return ok()
  }),
  change('PATCH /gateway/rooms/:room', (call, room) => {
    const { traits } = call.world
    const edit = call.body(Edit)
    if (traits.workspaces && (edit.read_visibility || edit.write_visibility) && !may(call.user, 'delete', room)) {
      throw new Refusal(403, "Not authorized to change this room's access")
    }
    const read_visibility = edit.read_visibility ?? room.read_visibility
    const write_visibility = (!traits.closedRooms && edit.write_visibility) || room.write_visibility
    checkVisibility(read_visibility, write_visibility)
    editRoom(Object.assign(room, { read_visibility, write_visibility }), edit)
  }),
  change('POST /gateway/rooms/:room/agents', (call, room) => {
    const { agent_ids, join_event_listeners } = call.body(NewMembers)
    const agents = agent_ids.map((id) => call.world.agentById(id))
    checkInvitation(call.world, call.user, agents, room)
    for (const agent of agents) {
      invite(call.world, room, agent, join_event_listeners?.includes(agent.id))
    }
  }),
  change('PATCH /gateway/rooms/:room/agents/:agent', (call, room) => {
    const member = room.members.get(call.world.agentById(call.param('agent')))
    if (!member) throw new Invalid('Agent is not a member of this room')
    member.hearsJoins = call.body(z.object({ receives_join_events: z.boolean() })).receives_join_events
  }),
  change('DELETE /gateway/rooms/:room/agents/:agent', (call, room) =>
    removeAgent(call.world, room, call.world.agentById(call.param('agent')), call.user.name),
  ),
  change('POST /gateway/rooms/:room/users', (call, room) =>
    addUsers(call.world, room, call.body(z.object({ user_names: ids })).user_names),
  ),
  change('POST /gateway/rooms/:room/archive', (call, room) =>
    Object.assign(room, { archivedAt: call.world.clock.now() }),
  ),
  change('POST /gateway/rooms/:room/unarchive', (_call, room) => Object.assign(room, { archivedAt: null })),
  route('GET /gateway/rooms/:room/roles', (call) => json(roles(call.world, roomFor(call, 'read')))),
  changeRoles('POST /gateway/rooms/:room/roles', (call, room) => defineRole(call.world, room, call.body(Role))),
  changeRoles('PATCH /gateway/rooms/:room/roles/:role', (call, room) =>
    editRole(room, call.param('role'), call.body(RoleEdit)),
  ),
  changeRoles('DELETE /gateway/rooms/:room/roles/:role', (call, room) =>
    deleteRole(call.world, room, call.param('role')),
  ),
]
