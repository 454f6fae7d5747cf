import { z } from 'zod'
import type { Room } from '../model.ts'
import type { Poster } from '../posting.ts'
import { sessionRoom } from '../presence.ts'
import { Invalid } from '../wire.ts'
import type { SwitchWorld } from '../world.ts'

export interface Caller extends Poster {
  world: SwitchWorld
  /** The id of its MCP session or its connection. */
  session: string | undefined
  /** Which of the connection's placed sessions is calling. */
  placement: string | undefined
}

export interface Operation {
  input: z.ZodObject
  run(caller: Caller, input: unknown): unknown
}

export type Operations = Record<string, Operation>

export const text = z.string()
export const optionalText = z.string().nullish()

export function operation<Shape extends z.ZodRawShape>(
  shape: Shape,
  run: (caller: Caller, input: z.infer<z.ZodObject<Shape>>) => unknown,
): Operation {
  return { input: z.object(shape), run }
}

/** The room that the caller has connected to, provided that it is still a member. */
export function connectedRoom({ world, agent, session, placement }: Caller): Room {
  const connection = agent.connections.get(session ?? '')
  if (placement === undefined && connection && connection.rooms.size > 1) {
    const fix = 'pass the room explicitly or use a single-room connection.'
    throw new Invalid(`This connection covers several rooms; the operation needs one — ${fix}`)
  }
  const room = placement === undefined ? sessionRoom(agent, session) : connection?.placements.get(placement)
  if (!room) throw new Invalid('Not connected to a room. Call connect_to_room first.')
  return world.roomOf(agent, room.id)
}
