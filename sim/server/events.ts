import type { Agent, AgentEvent, Entry, Room } from './model.ts'
import type { World } from './world.ts'

export function envelope(room: Room, type: string, payload: AgentEvent['payload']): AgentEvent {
  return { type, room_id: room.id, bridge_id: room.bridge?.id ?? null, channel_type: room.channelType, payload }
}

export function messageEvent(world: World, room: Room, entry: Entry, reader: Agent, addressed: boolean): AgentEvent {
  const { from } = entry
  const payload: AgentEvent['payload'] = {
    addressed,
    sender: from.sender,
    sender_name: from.name,
    message_id: entry.id,
    body: entry.body,
    timestamp: entry.timestamp,
    thread_id: entry.thread,
    attachments: entry.attachments,
  }
  if (world.traits.senderFacts) {
    payload.sender_kind = from.kind === 'platform' ? 'platform' : null
    payload.sender_role = addressed && from.kind === 'person' && from.user === reader.owner ? 'owner' : null
    payload.on_behalf_of = null
    payload.opening_message = null
  }
  return envelope(room, 'message', payload)
}
