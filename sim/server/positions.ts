import { membershipEvent, messageEvent } from './events.ts'
import type { Position } from './feed.ts'
import type { Agent, AgentEvent, Room } from './model.ts'
import type { SwitchWorld } from './world.ts'

export interface Reader {
  agent: Agent
  position: Position
  covers(room: Room): boolean
  addressedOnly: boolean
}

export type Emit = (event: AgentEvent, source: string, seq: number) => void

/** Gives each covered room that has no place yet the place after its newest message. */
export function placeRooms(world: SwitchWorld, reader: Reader): Room[] {
  if (!world.traits.storedEvents || reader.addressedOnly) return []
  const rooms = world.roomsOf(reader.agent).filter((room) => reader.covers(room))
  for (const room of rooms) reader.position[`r:${room.id}`] ??= room.log.length
  return rooms
}

/** Emits what lies after the reader's position, moving the position before each event. */
export function readOn(world: SwitchWorld, reader: Reader, emit: Emit): void {
  const { agent, position } = reader
  const rooms = placeRooms(world, reader)
  const converse = (room: Room, upTo: number): void => {
    const source = `r:${room.id}`
    for (let entry = room.log[position[source] ?? upTo]; entry && entry.seq <= upTo; entry = room.log[entry.seq]) {
      position[source] = entry.seq
      if (entry.isExtraFile || entry.from === agent || entry.skippedBy?.has(agent)) continue
      if (entry.kind === 'message') emit(messageEvent(world, room, entry, agent, false), source, entry.seq)
      else if (entry.kind.startsWith('room_')) emit(membershipEvent(room, entry, false), source, entry.seq)
    }
  }
  for (const item of agent.feed.after(position.s)) {
    if (rooms.includes(item.room)) converse(item.room, item.roomSeq)
    position.s = item.seq
    if (reader.covers(item.room) && (item.notifiable || !reader.addressedOnly)) emit(item.event, 's', item.seq)
  }
  for (const room of rooms) converse(room, room.settled)
}
