import { z } from 'zod'
import type { Agent, Lease, Role, Room } from './model.ts'
import { checkNotReserved } from './names.ts'
import { holdersOf, liveLease } from './presence.ts'
import { notice } from './timeline.ts'
import { Invalid, Uncaught } from './wire.ts'
import type { SwitchWorld } from './world.ts'

/** The time between each of a claim's three steps: check, clear the old lease, write the new one. */
const CLAIM_STEP_MS = 10

export const RoleEdit = z.object({ instructions: z.string().nullish(), exclusive: z.boolean().nullish() })

export function roleNamed(room: Room, name: string): Role {
  const role = room.roles.get(name)
  if (!role) throw new Invalid(`Role '${name}' not found in this room`)
  return role
}

export const sortedRoles = (room: Room): Role[] => [...room.roles.values()].sort((a, b) => (a.name < b.name ? -1 : 1))

export function defineRole(world: SwitchWorld, room: Room, role: Role): void {
  checkNotReserved(world, 'Role name', role.name)
  if (!/^\S+$/.test(role.name)) throw new Invalid('Role name must be non-empty and contain no whitespace')
  if (room.roles.has(role.name)) throw new Invalid(`Role '${role.name}' already exists in this room`)
  room.roles.set(role.name, role)
}

export function editRole(room: Room, name: string, edit: z.infer<typeof RoleEdit>): void {
  const role = roleNamed(room, name)
  role.instructions = edit.instructions ?? role.instructions
  role.exclusive = edit.exclusive ?? role.exclusive
}

function clearLeases(world: SwitchWorld, role: Role): void {
  for (const agent of world.agents.values()) if (agent.lease?.role === role) agent.lease = undefined
}

export function deleteRole(world: SwitchWorld, room: Room, name: string): void {
  clearLeases(world, roleNamed(room, name))
  room.roles.delete(name)
}

/** No lock spans the steps, so claims that overlap are all granted, and a later one may silently remove an earlier. */
export async function assumeRole(
  world: SwitchWorld,
  room: Room,
  agent: Agent,
  role: Role,
  { session, placement }: Pick<Lease, 'session' | 'placement'>,
): Promise<void> {
  const held = liveLease(world, agent)
  if (held && held.role !== role) throw new Invalid('You already hold a role lease; release it before assuming another')
  if (!held) {
    const rivals = role.exclusive ? holdersOf(world, role).length : 0
    if (rivals > 1) throw new Uncaught('Multiple rows were found when one or none was required')
    if (rivals > 0) throw new Invalid(`Role '${role.name}' is exclusive and currently held by another agent`)
    await world.wait(CLAIM_STEP_MS)
    if (role.exclusive) clearLeases(world, role)
    await world.wait(CLAIM_STEP_MS)
  }
  agent.lease = { room, role, session, placement, renewedAt: world.clock.now(), order: held?.order ?? room.log.length }
  if (!held) notice(world, room, agent, `🎭 assumed the \`${role.name}\` role.`)
}

export function releaseRole(world: SwitchWorld, agent: Agent): void {
  const held = liveLease(world, agent)
  agent.lease = undefined
  if (held) notice(world, held.room, agent, `🎭 released the \`${held.role.name}\` role.`)
}
