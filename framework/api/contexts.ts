import type { Duration } from '../base/duration.ts'
import type { Logger } from '../base/log.ts'
import type { Store } from '../store/store.ts'
import type { AttachmentInfo, Message, TaskChange } from '../switch/messages/events.ts'
import type { Sender } from '../switch/messages/senders.ts'
import type { Posted, PostOptions, Room } from './room.ts'

export interface BaseContext {
  /** The same in every run of this event. */
  readonly id: string
  /** This plugin's values for this room (or this schedule). Writes commit with the event's done mark. */
  readonly state: Store
  readonly log: Logger
  /** Aborts at the handler's time-out, and when a stop reaches its deadline. */
  readonly signal: AbortSignal
}

export interface ReplyingContext extends BaseContext {
  readonly room: Room
  readonly sender: Sender
  /** Posts in the event's thread if it has one, and otherwise in the room. */
  reply(text: string, options?: PostOptions): Promise<Posted>
  /** Posts a question and waits for the answer, while the room's other events go on. `undefined` on time-out. */
  ask(question: string, options?: AskOptions): Promise<Answer | undefined>
}

export interface Answer extends Message {
  /** The text without the `@name` that it starts with, if any. */
  request: string
}

/** Sender ids, or a test of the sender. */
export type Who = readonly string[] | ((sender: Sender) => boolean)

export interface AskOptions {
  /** Defaults to 5m. */
  timeout?: Duration
  /** Who may answer. Defaults to the event's sender; `anyone` means any person. */
  from?: 'sender' | 'anyone' | Who
  /** Only a message that matches counts as the answer. */
  match?: RegExp
}

export interface Attachment extends AttachmentInfo {
  download(): Promise<Buffer>
}

/** Later servers may give other reasons. */
export type RoutingReason = 'thread_follow_up' | 'channel_follow_up' | 'main_agent' | 'auto_route' | (string & {})

export interface MessageContext extends ReplyingContext {
  readonly kind: 'message'
  readonly text: string
  /** The text without the `@name` that it starts with, if any. */
  readonly request: string
  readonly timestamp: number
  readonly thread: string | undefined
  readonly attachments: Attachment[]
  /** Switch marked the message as addressed to this agent. */
  readonly mentioned: boolean
  /** The room is a direct chat with this agent, where every message is addressed to it. */
  readonly direct: boolean
  /** Whether the sender owns this agent. `undefined` unless Switch said, which the newest servers do of live mentions. */
  readonly fromOwner: boolean | undefined
  /** Why Switch addressed a message to this agent although it names nobody. */
  readonly routed: RoutingReason | undefined
  /** Switch dropped the event and history gave it back, so it may come after newer ones. */
  readonly recovered: boolean
  /** The command of this agent that the message calls, if any. */
  readonly command: string | undefined
}

export interface MatchContext extends MessageContext {
  readonly match: RegExpExecArray
}

export interface LineContext<Data> extends MessageContext {
  readonly data: Data
}

export interface CommandContext<Args> extends MessageContext {
  readonly args: Args
}

export interface JoinContext extends ReplyingContext {
  readonly kind: 'join'
}

/** One of Switch's own commands, such as `!reset`. */
export interface ControlContext extends ReplyingContext {
  readonly kind: 'control'
  readonly command: string
  readonly args: string
}

export interface TaskContext extends BaseContext {
  readonly kind: 'task'
  readonly room: Room
  readonly task: TaskChange
  accept(): Promise<void>
  update(text: string): Promise<void>
  finish(outcome: string): Promise<void>
  cancel(reason: string): Promise<void>
}

export interface ScheduleContext<Data = undefined> extends BaseContext {
  readonly kind: 'schedule'
  /** When this run was due, in epoch milliseconds. */
  readonly due: number
  readonly data: Data
}

export interface Contexts {
  message: MessageContext
  mention: MessageContext
  join: JoinContext
  control: ControlContext
  task: TaskContext
}

/** Any context. It narrows on `kind`. */
export type Context = Contexts[keyof Contexts] | ScheduleContext<unknown>

export type Handler<C> = (ctx: C) => unknown
export type Middleware = (ctx: Context, next: () => Promise<void>) => unknown
