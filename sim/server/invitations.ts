import { admits, admitsUser } from './addressing.ts'
import type { Agent, Room, User } from './model.ts'
import { forbidden, Refusal } from './wire.ts'
import { permitted, type SwitchWorld, takesPart } from './world.ts'

/** Whether an agent may add to a room. From 0.31 it is not enough that anyone may write the room. */
export function checkRosterChange({ traits }: SwitchWorld, agent: Agent, room: Room): void {
  if (!traits.workspaces) permitted(agent.owner, 'write', room)
  else if (agent.owner.role !== 'admin' && room.owner !== agent.owner && !room.members.has(agent)) {
    throw forbidden("Not authorized to change this room's membership")
  }
}

/** One refusal turns down the whole list. `room` is unset for a room that is being made. */
export function checkInvitation(world: SwitchWorld, inviter: Agent | User, targets: Agent[], room?: Room): void {
  if (!world.traits.inviteChecks) return
  if (room?.channelType === 'direct')
    throw new Refusal(409, 'Who is in a direct conversation is changed only from inside it.')
  const user = 'owner' in inviter ? inviter.owner : inviter
  if (room && user.role !== 'admin' && !takesPart(user, room)) {
    throw forbidden("You can't invite agents to this room because you're not in it.")
  }
  for (const target of targets) {
    if (admitsUser(world, target, user, room) || ('owner' in inviter && admits(target, inviter, room))) continue
    const label = target.displayName ? `${target.displayName} (${target.name})` : target.name
    throw forbidden(`You can't invite ${label}: it doesn't take requests from you. Ask its owner to invite it.`)
  }
}
