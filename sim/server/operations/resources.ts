import { z } from 'zod'
import type { Reference, Room } from '../model.ts'
import { checkVisibility } from '../rooms.ts'
import { linksOf } from '../views.ts'
import { Invalid, Uncaught } from '../wire.ts'
import { may, permitted } from '../world.ts'
import { type Caller, connectedRoom, type Operations, operation, text } from './operation.ts'

const TYPES = ['google_drive', 'confluence', 'github', 'jira']
const Value = z.object({ urls: z.array(text).min(1).default([]) })
const visibility = text.default('private')
const ends = { source_room_id: text, target_room_id: text }

const writable = ({ world, agent }: Caller, id: string): Room => permitted(agent.owner, 'write', world.room(id))

export function linkedRooms({ world, agent }: Caller, room: Room): object[] {
  return linksOf(world, room).flatMap(([target, view]) => {
    if (target.members.has(agent)) return { ...view, access: 'member' }
    if (world.traits.pagedRooms && !may(agent.owner, 'read', target)) return []
    return { ...view, access: 'not_member', access_note: 'You are NOT assigned to this room.' }
  })
}

export const resourceOperations: Operations = {
  create_reference: operation(
    {
      type: text,
      name: text,
      description: text,
      instructions: text,
      value: z.record(text, z.unknown()),
      read_visibility: visibility,
      write_visibility: visibility,
    },
    ({ world, agent }, input) => {
      const { type, name, read_visibility, write_visibility } = input
      if (!TYPES.includes(type)) throw new Invalid(`Unknown reference type '${type}'. Known: ${TYPES.join(', ')}`)
      const value = Value.safeParse(input.value).data
      if (!value) throw new Invalid(`Invalid value for type '${type}': urls must list at least one address`)
      checkVisibility(read_visibility, write_visibility)
      const reference: Reference = { ...input, id: world.uuid(), value, owner: agent.owner }
      world.references.set(reference.id, reference)
      return { id: reference.id, type, name, read_visibility, write_visibility }
    },
  ),
  attach_reference_to_room: operation({ room_id: text, reference_id: text }, (caller, { room_id, reference_id }) => {
    const room = writable(caller, room_id)
    const reference = caller.world.references.get(reference_id)
    if (!reference) throw new Invalid(`Reference not found: ${reference_id}`)
    permitted(caller.agent.owner, 'read', reference)
    if (room.references.has(reference)) throw new Uncaught('duplicate key value violates unique constraint')
    room.references.add(reference)
    return { ok: true }
  }),
  list_linked_rooms: operation({}, (caller) => linkedRooms(caller, connectedRoom(caller))),
  link_rooms: operation({ ...ends, label: text }, (caller, { source_room_id, target_room_id, label }) => {
    const room = writable(caller, source_room_id)
    if (room.id === target_room_id) throw new Invalid('A room cannot link to itself')
    if (!label.trim()) throw new Invalid('label must not be empty')
    const target = caller.world.rooms.get(target_room_id)
    if (!target) throw new Uncaught(`Target room not found: ${target_room_id}`)
    if (room.links.has(target.id)) throw new Invalid(`Room ${room.id} already links to ${target.id}`)
    room.links.set(target.id, label)
    return linksOf(caller.world, room).at(-1)?.[1]
  }),
  unlink_rooms: operation(ends, (caller, { source_room_id, target_room_id }) => {
    const { links } = writable(caller, source_room_id)
    if (!links.delete(target_room_id)) throw new Uncaught(`No link from ${source_room_id} to ${target_room_id}`)
    return { ok: true }
  }),
}
