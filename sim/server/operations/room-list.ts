import { z } from 'zod'
import type { Traits } from '../dialect.ts'
import type { Room } from '../model.ts'
import { sessionRoom } from '../presence.ts'
import { Invalid } from '../wire.ts'
import { may } from '../world.ts'
import { type Operations, operation, optionalText } from './operation.ts'

const LARGEST_PAGE = 500

const include_archived = z.boolean().default(false)

function listed({ id, name, description, archivedAt }: Room): { archived: boolean } & Record<string, unknown> {
  return { room_id: id, name, description, archived: archivedAt !== null }
}

const everyRoom = operation({ include_archived }, ({ world }, input) =>
  [...world.rooms.values()].map(listed).filter((room) => input.include_archived || !room.archived),
)

const pageOfRooms = operation(
  { include_archived, name_contains: optionalText, limit: z.number().int().default(100), cursor: optionalText },
  ({ world, agent }, { limit, cursor, ...filter }) => {
    if (limit < 1 || limit > LARGEST_PAGE) throw new Invalid(`limit must be between 1 and ${LARGEST_PAGE}`)
    const after = cursor ? Number(/^after:(\d+)$/.exec(Buffer.from(cursor, 'base64url').toString())?.[1]) : 0
    if (Number.isNaN(after)) throw new Invalid('cursor is not one that list_all_rooms returned')
    const found = [...world.rooms.values()]
      .filter((room) => room.order > after && (room.members.has(agent) || may(agent.owner, 'read', room)))
      .filter((room) => filter.include_archived || room.archivedAt === null)
      .filter((room) => room.name.toLowerCase().includes(filter.name_contains?.toLowerCase() ?? ''))
    const last = found.length > limit ? found[limit - 1] : undefined
    return {
      rooms: found.slice(0, limit).map(listed),
      next_cursor: last ? Buffer.from(`after:${last.order}`).toString('base64url') : null,
    }
  },
)

export function roomListOperations(traits: Traits): Operations {
  return {
    list_rooms: operation({ include_archived }, ({ world, agent, session }, input) =>
      world
        .roomsOf(agent)
        .map((room) => ({ ...listed(room), connected: sessionRoom(agent, session) === room }))
        .filter((room) => input.include_archived || !room.archived),
    ),
    list_all_rooms: traits.pagedRooms ? pageOfRooms : everyRoom,
  }
}
