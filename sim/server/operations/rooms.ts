import { z } from 'zod'
import { admits } from '../addressing.ts'
import { checkChannel, consoleMember } from '../chat-app.ts'
import type { Traits } from '../dialect.ts'
import { checkInvitation, checkRosterChange } from '../invitations.ts'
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
  removeAgent,
  setAlias,
} from '../rooms.ts'
import { admitPerson, announceJoin } from '../timeline.ts'
import { agentDetail, agentSummaries, bridgeList, createdRoom, rolePreviews, roleView, roomDetail } from '../views.ts'
import { forbidden, Invalid } from '../wire.ts'
import { permitted, type SwitchWorld } from '../world.ts'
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

export function inviteByName(world: SwitchWorld, inviter: Agent, roomId: string, name: string): void {
  const room = world.room(roomId)
  if (!world.traits.inviteChecks) checkRosterChange(world, inviter, room)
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
    for (const [name, alias] of Object.entries(input.aliases ?? {})) setAlias(world, room, name, alias)
    for (const [name, on] of Object.entries(input.join_event_listeners ?? {}))
      memberNamed(world, room, name).hearsJoins = on
    if (input.bridge_id) {
      const moved = { bridge: bridgeById(world, input.bridge_id), channelType: input.channel_type ?? room.channelType }
      checkChannel(world, { ...room, ...moved })
      Object.assign(room, moved)
      announceJoin(world, room, moved.bridge.client)
    }
    return roomDetail(world, room, agent)
  },
)

function checkOwnerCanJoin({ owner }: Agent, { internal_only, bridge_id, channel_type }: RoomSpec): void {
  if (!internal_only || bridge_id) throw new Invalid('include_owner needs internal_only=True and no bridge_id')
  if (channel_type === 'direct')
    throw new Invalid("include_owner makes a group room; it cannot be channel_type='direct'")
  if (owner.isServiceAccount) throw new Invalid(`include_owner: your owner ${owner.name} cannot join`)
}

function create({ world, agent }: Caller, spec: RoomSpec & { include_owner?: boolean }): object {
  if (spec.include_owner) checkOwnerCanJoin(agent, spec)
  const room = explained('Failed to create room', () => {
    checkInvitation(world, agent, world.agentsNamed(spec.agent_names))
    return createRoom(world, agent.owner, spec)
  })
  if (spec.include_owner) admitPerson(world, room, consoleMember(world, agent.owner))
  const caller_is_member = world.traits.workspaces ? room.members.has(agent) : undefined
  return { ...createdRoom(world, room), caller_is_member }
}

/** The caller need not be in the room, but must be allowed to address the agent. */
const removal = operation({ room_id: text, agent_name: text }, ({ world, agent }, { room_id, agent_name }) => {
  const room = world.room(room_id)
  const target = [...room.members.keys()].find(({ name }) => name === agent_name)
  if (!target) throw new Invalid(`Failed to remove agent: ${agent_name} is not in this room`)
  if (!admits(target, agent, room)) throw forbidden(`Not permitted to remove ${agent_name}: you may not address it`)
  removeAgent(world, room, target, agent.name)
  return { ok: true }
})

export function roomOperations(traits: Traits): Operations {
  return {
    create_room: traits.consoleChats
      ? operation({ ...RoomSpec.shape, include_owner: flag }, create)
      : operation(RoomSpec.shape, create),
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
      const room = caller.world.room(room_id)
      checkRosterChange(caller.world, caller.agent, room)
      const unresolved = explained('Failed to add users', () => addUsers(caller.world, room, user_names))
      return { ok: unresolved.length === 0, added: user_names.filter((name) => !unresolved.includes(name)), unresolved }
    }),
    ...(traits.workspaces && { remove_agent_from_room: removal }),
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
    defineRole(caller.world, writable(caller, connectedRoom(caller)), role)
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
