import { z } from 'zod'
import type { AnswerReader } from '../wire/answer-reader.ts'
import { optional } from '../wire/shape.ts'
import { type Sender, toSender } from './senders.ts'

export interface AttachmentInfo {
  name: string
  type: string
  size: number
  /** Switch's reference to the content. */
  ref: string
}

export interface Message {
  id: string
  text: string
  sender: Sender
  /** The server's time, in epoch milliseconds. */
  timestamp: number
  /** The id of the thread's first message. */
  thread?: string
  attachments: AttachmentInfo[]
}

export interface TaskChange {
  id: string
  change: 'delegated' | 'accepted' | 'updated' | 'finished' | 'cancelled'
  requesterId: string
  performerId: string
  /** The summary, update, outcome or reason that came with the change. */
  text: string
  description?: string
}

/** What Switch says of a message besides whether it is addressed. History says none of it. */
export interface Circumstances {
  direct?: true
  fromOwner?: boolean
  /** Switch posted it for someone, as it does a room schedule's text, so it answers nothing. */
  byPlatform?: true
  /** Why it is addressed to an agent that it does not name, in Switch's word. */
  routed?: string
}

/** An event with every difference between Switch's versions removed. */
export type SwitchEvent = { room: string } & (
  | ({ kind: 'message'; message: Message; addressed: boolean } & Circumstances)
  | { kind: 'join'; sender: Sender; timestamp: number }
  | { kind: 'control'; sender: Sender; command: string; args: string; thread?: string; id?: string }
  | { kind: 'task'; task: TaskChange }
)

export const senderName = optional(z.string(), "senders' names")

export const attachmentsSchema = optional(
  z.array(
    z.object({
      filename: optional(z.string(), "files' names"),
      mimetype: optional(z.string(), "files' types"),
      size: optional(z.number(), "files' sizes"),
      mxc: z.string(),
    }),
  ),
  'attachments',
)

export function toAttachments(files: z.infer<typeof attachmentsSchema>): AttachmentInfo[] {
  return (files ?? []).map(({ filename, mimetype, size, mxc }) => ({
    name: filename ?? 'file',
    type: mimetype ?? 'application/octet-stream',
    size: size ?? 0,
    ref: mxc,
  }))
}

const TASK_CHANGES = {
  task_delegate: 'delegated',
  task_accept: 'accepted',
  task_update: 'updated',
  task_finalise: 'finished',
  task_cancel: 'cancelled',
} as const

const envelope = <Payload extends z.ZodRawShape>(payload: Payload) =>
  z.object({ room_id: z.string(), payload: z.object(payload) })

const ROUTED = 'why a message was routed to the agent'
const message = envelope({
  message_id: z.string(),
  body: z.string(),
  sender: z.string(),
  sender_name: senderName,
  timestamp: z.number(),
  addressed: z.boolean(),
  thread_id: z.string().nullish(),
  attachments: attachmentsSchema,
  sender_owns_agent: optional(z.boolean(), "telling the agent's owner from others"),
  sender_kind: optional(z.string(), 'keeping scheduled messages from the loop guard'),
  follow_up: optional(z.string(), ROUTED),
  routed: optional(z.boolean(), ROUTED),
}).extend({ channel_type: optional(z.string(), 'telling direct chats from rooms') })

const join = envelope({ member: z.string(), member_name: senderName, timestamp: z.number() })

const command = envelope({
  command: z.string(),
  args: optional(z.string(), "controls' arguments"),
  user_id: z.string(),
  user_name: senderName,
  thread_id: optional(z.string(), "controls' threads"),
})

const taskText = optional(z.string(), "tasks' texts")
const task = envelope({
  task_id: z.string(),
  requester_agent_id: z.string(),
  performer_agent_id: z.string(),
  summary: taskText,
  description: taskText,
  update: taskText,
  outcome: taskText,
  reason: taskText,
})

/** How a control comes in a room where the agent has a session placed. It is sent once, and never replayed. */
const sessionCommand = z.object({
  commandId: optional(z.string(), 'telling a repeated control from a new one'),
  origin: z.object({ actorId: z.string(), roomId: z.string(), threadId: optional(z.string(), "controls' threads") }),
  body: z.object({ type: z.string(), messageId: optional(z.string(), "controls' arguments") }),
  requesterName: senderName,
})

type Reader = (value: unknown, answers: AnswerReader) => SwitchEvent | undefined

function reader<T>(name: string, schema: z.ZodType<T>, toEvent: (wire: T) => SwitchEvent): [string, Reader] {
  const lost = name === 'message' ? 'messages as they are sent; they come later, from history' : `${name} events`
  return [
    name,
    (value, answers) => {
      const wire = answers.tolerate(`a ${name} event`, schema, value, lost)
      return wire && toEvent(wire)
    },
  ]
}

const READERS = new Map<string, Reader>([
  reader('message', message, ({ room_id: room, channel_type, payload }) => ({
    kind: 'message',
    room,
    message: {
      id: payload.message_id,
      text: payload.body,
      sender: toSender(payload.sender, payload.sender_name),
      timestamp: payload.timestamp,
      thread: payload.thread_id ?? undefined,
      attachments: toAttachments(payload.attachments),
    },
    addressed: payload.addressed,
    direct: channel_type === 'direct' || undefined,
    fromOwner: payload.sender_owns_agent,
    byPlatform: payload.sender_kind === 'platform' || undefined,
    routed: payload.follow_up ?? (payload.routed ? 'auto_route' : undefined),
  })),
  reader('room_join', join, ({ room_id: room, payload }) => ({
    kind: 'join',
    room,
    sender: toSender(payload.member, payload.member_name),
    timestamp: payload.timestamp,
  })),
  reader('command', command, ({ room_id: room, payload }) => ({
    kind: 'control',
    room,
    sender: toSender(payload.user_id, payload.user_name),
    command: payload.command,
    args: payload.args ?? '',
    thread: payload.thread_id,
  })),
  reader('session_command', sessionCommand, ({ commandId, origin, body, requesterName }) => ({
    kind: 'control',
    id: commandId,
    room: origin.roomId,
    sender: toSender(origin.actorId, requesterName),
    // `session.reset`, `turn.interrupt` and so on end in the word that was typed.
    command: body.type.replace(/^.*\./, ''),
    args: body.messageId ?? '',
    thread: origin.threadId,
  })),
  ...Object.entries(TASK_CHANGES).map(([name, change]) =>
    reader(name, task, ({ room_id: room, payload }) => ({
      kind: 'task',
      room,
      task: {
        id: payload.task_id,
        change,
        requesterId: payload.requester_agent_id,
        performerId: payload.performer_agent_id,
        text: payload.summary ?? payload.update ?? payload.outcome ?? payload.reason ?? '',
        description: payload.description,
      },
    })),
  ),
])

const OF_NO_USE = ['room_leave', 'subscription_changed']

/**
 * Reads one event off the wire. A stream names each `frame`, and a poll does not. What is `ignored` is of a kind that
 * no handler takes; what is `unreadable` may have been a message.
 */
export function toEvent(value: unknown, answers: AnswerReader, frame?: string): SwitchEvent | 'ignored' | 'unreadable' {
  const { type } = (value ?? {}) as { type?: unknown }
  const name = typeof type === 'string' ? type : frame
  if (name === undefined) answers.tolerate('an event', z.object({ type: z.string() }), value, 'such events')
  if (name === undefined || value === undefined) return 'unreadable'
  const read = READERS.get(name)
  if (read) return read(value, answers) ?? 'unreadable'
  if (!OF_NO_USE.includes(name)) {
    answers.warn(`${answers.server} sends ${JSON.stringify(name.slice(0, 40))} events, which no handler can take yet.`)
  }
  return 'ignored'
}
