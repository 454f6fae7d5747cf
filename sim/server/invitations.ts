import { admits, admitsUser } from './addressing.ts'
import type { Agent, Room, User } from './model.ts'
import { forbidden } from './wire.ts'
import { takesPart, type World } from './world.ts'

/** One refusal turns down the whole list. `room` is unset for a room that is being made. */
export function checkInvitation(world: World, inviter: Agent | User, targets: Agent[], room?: Room): void {
  if (!world.traits.inviteChecks) return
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
