import { z } from 'zod'
import type { Traits } from '../dialect.ts'
import { checkInvitation } from '../invitations.ts'
import { type Agent, Role, type Room } from '../model.ts'
import { assumeRole, defineRole, deleteRole, editRole, RoleEdit, releaseRole, roleNamed } from '../roles.ts'
import {
  addUsers,
  bridgeById,
  createRoom,
  editRoom,
  explained,
  invite,
  memberNamed,
  RoomEdit,
  RoomSpec,
} from '../rooms.ts'
import { agentDetail, agentSummaries, bridgeList, createdRoom, rolePreviews, roleView, roomDetail } from '../views.ts'
import { permitted, type World } from '../world.ts'
import {
  type Caller,
  connectedRoom,
  type Operation,
  type Operations,
  operation,
  optionalText,
  text,
} from './operation.ts'

const flag = z.boolean().default(false)

/** An agent has its owner's rights. */
const writable = ({ agent }: Caller, room: Room): Room => permitted(agent.owner, 'write', room)

export function inviteByName(world: World, inviter: Agent, roomId: string, name: string): void {
  const room = world.room(roomId)
  if (!world.traits.inviteChecks) permitted(inviter.owner, 'write', room)
  const targets = explained('Failed to invite agent', () => world.agentsNamed([name]))
  checkInvitation(world, inviter, targets, room)
  for (const agent of targets) invite(world, room, agent)
}

function archiving(archive: boolean): Operation {
  return operation({ room_id: text }, (caller, { room_id }) => {
    const { world, agent } = caller
    const room = writable(caller, world.roomOf(agent, room_id))
    room.archivedAt = archive ? world.clock.now() : null
    return roomDetail(world, room, agent)
  })
}

const updateRoom = operation(
  {
    room_id: text,
    ...RoomEdit.shape,
    join_event_listeners: z.record(text, z.boolean()).nullish(),
    bridge_id: optionalText,
    channel_type: optionalText,
    aliases: z.record(text, text).nullish(),
  },
  (caller, input) => {
    const { world, agent } = caller
    const room = writable(caller, world.roomOf(agent, input.room_id))
    editRoom(room, input)
    for (const [name, alias] of Object.entries(input.aliases ?? {}))
      memberNamed(world, room, name).alias = alias || null
    for (const [name, on] of Object.entries(input.join_event_listeners ?? {}))
      memberNamed(world, room, name).hearsJoins = on
    if (input.bridge_id) {
      room.bridge = bridgeById(world, input.bridge_id)
      room.channelType = input.channel_type ?? room.channelType
    }
    return roomDetail(world, room, agent)
  },
)

export function roomOperations(traits: Traits): Operations {
  return {
    create_room: operation(RoomSpec.shape, ({ world, agent }, spec) => {
      const targets = explained('Failed to create room', () => world.agentsNamed(spec.agent_names))
      checkInvitation(world, agent, targets)
      const room = explained('Failed to create room', () => createRoom(world, agent.owner, spec))
      return { ...createdRoom(world, room), caller_is_member: traits.workspaces ? room.members.has(agent) : undefined }
    }),
    get_room_detail: operation({ room_id: text }, ({ world, agent }, { room_id }) =>
      roomDetail(world, world.roomOf(agent, room_id), agent),
    ),
    update_room: updateRoom,
    archive_room: archiving(true),
    unarchive_room: archiving(false),
    invite_agent_to_room: operation({ room_id: text, agent_name: text, include_subagents: flag }, (caller, input) => {
      inviteByName(caller.world, caller.agent, input.room_id, input.agent_name)
      return { ok: true }
    }),
    add_users_to_room: operation({ room_id: text, user_names: z.array(text) }, (caller, { room_id, user_names }) => {
      const room = writable(caller, caller.world.room(room_id))
      const unresolved = explained('Failed to add users', () => addUsers(caller.world, room, user_names))
      return { ok: unresolved.length === 0, added: user_names.filter((name) => !unresolved.includes(name)), unresolved }
    }),
    ...(traits.workspaces && {
      remove_agent_from_room: operation({ room_id: text, agent_name: text }, (caller, { room_id, agent_name }) => {
        const room = writable(caller, caller.world.room(room_id))
        for (const agent of caller.world.agentsNamed([agent_name])) room.members.delete(agent)
        return { ok: true }
      }),
    }),
    list_bridges: operation({}, ({ world }) => bridgeList(world)),
    list_agents: operation({ name_contains: optionalText, owner_name: optionalText }, ({ world, agent }, input) => {
      const needle = input.name_contains?.toLowerCase() ?? ''
      return agentSummaries(
        world,
        agent,
        ({ name, owner }) => name.includes(needle) && (input.owner_name ?? owner.name) === owner.name,
      )
    }),
    get_agent_detail: operation({ agent_id: text }, ({ world, agent }, { agent_id }) =>
      agentDetail(world, world.agentById(agent_id), agent),
    ),
  }
}

export const roleOperations: Operations = {
  list_roles: operation({}, (caller) => rolePreviews(caller.world, connectedRoom(caller), caller.agent)),
  get_role_detail: operation({ room_id: text, role_name: text }, ({ world, agent }, { room_id, role_name }) => {
    const room = world.roomOf(agent, room_id)
    const role = roleNamed(room, role_name)
    return { ...roleView(world, room, role, agent), instructions: role.instructions }
  }),
  define_role: operation(Role.shape, (caller, role) => {
    defineRole(writable(caller, connectedRoom(caller)), role)
    return { status: 'defined', name: role.name }
  }),
  edit_role: operation({ name: text, ...RoleEdit.shape }, (caller, input) => {
    editRole(writable(caller, connectedRoom(caller)), input.name, input)
    return { status: 'edited', name: input.name }
  }),
  delete_role: operation({ name: text }, (caller, { name }) => {
    deleteRole(caller.world, writable(caller, connectedRoom(caller)), name)
    return { status: 'deleted', name }
  }),
  assume_role: operation({ role: text }, async (caller, input) => {
    const room = connectedRoom(caller)
    const role = roleNamed(room, input.role)
    await assumeRole(caller.world, room, caller.agent, role, caller)
    return { role: role.name, instructions: role.instructions }
  }),
  release_role: operation({}, (caller) => {
    connectedRoom(caller)
    releaseRole(caller.world, caller.agent)
    return { status: 'released' }
  }),
}
