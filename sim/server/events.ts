import type { Agent, AgentEvent, Entry, Room, Routing } from './model.ts'
import type { SwitchWorld } from './world.ts'

export function envelope(room: Room, type: string, payload: AgentEvent['payload']): AgentEvent {
  return { type, room_id: room.id, bridge_id: room.bridge?.id ?? null, channel_type: room.channelType, payload }
}

/** Who the sender is to Switch is worked out only for a message that addresses the reader. */
export function messageEvent(
  { traits }: SwitchWorld,
  room: Room,
  entry: Entry,
  reader: Agent,
  addressed: boolean,
  routing?: Routing,
): AgentEvent {
  const { from } = entry
  const user = addressed && from.kind === 'person' ? from.user : undefined
  const isDecided = routing === 'decided' || routing === 'fallback'
  return envelope(room, 'message', {
    addressed,
    sender: from.sender,
    sender_name: from.name,
    message_id: entry.id,
    body: entry.body,
    timestamp: entry.timestamp,
    thread_id: entry.thread,
    attachments: entry.attachments,
    ...(traits.senderFacts && {
      // It marks a template's kickoff or a scheduled message, and not Switch's notices.
      sender_kind: entry.onBehalfOf ? 'platform' : null,
      sender_role: user ? (user.role === 'admin' ? traits.highestRole : 'member') : null,
      on_behalf_of: entry.onBehalfOf?.name ?? null,
      opening_message: null,
    }),
    ...(traits.routingFacts && {
      sender_owns_agent: user === reader.owner,
      switch_notice: null,
      routed: isDecided,
      routed_reason: isDecided ? routing : null,
      follow_up: isDecided ? null : (routing ?? null),
    }),
  })
}

export function membershipEvent(
  room: Room,
  { kind, from, timestamp, removedBy }: Entry,
  listening: boolean,
): AgentEvent {
  const payload = { member: from.sender, member_name: from.name, timestamp, listening }
  return envelope(room, kind, kind === 'room_leave' ? { ...payload, removed_by: removedBy ?? null } : payload)
}
