import type { z } from 'zod'
import type { DocumentInfo, Participant, RoomDetails } from '../switch/client.ts'
import type { AttachmentInfo, Message } from '../switch/messages/events.ts'
import type { LineType } from '../switch/messages/lines.ts'
import type { OutgoingFile } from '../switch/messages/uploads.ts'
import type { Answer, Approval, ApproveOptions, AskOptions } from './contexts.ts'
import type { SwitchCalls } from './switch-calls.ts'

export interface PostOptions {
  /** The id of a message to reply to in a thread. */
  thread?: string
  /** Names to mention in front of the text. */
  mention?: string | string[]
  /** Each follows the text as a message of its own. */
  files?: OutgoingFile[]
  /** The post expires if this aborts, or the process ends, before it is sent. A lease's grant has one. */
  signal?: AbortSignal
  /** Names the post, so that it is sent once for the event whatever its text or order. Outside a handler: once an hour. */
  key?: string
}

export interface Posted {
  /** The id of the message, or of the first one if the text was split. */
  id: string
}

export interface Room extends SwitchCalls {
  readonly name: string
  /** Throws until the agent has seen this room on the server once. */
  readonly id: string
  /** Stores the post, sends it once, and resolves when it is in the room. Through an outage it waits. */
  post(text: string, options?: PostOptions): Promise<Posted>
  /** Posts a protocol's line. */
  send<Schema extends z.ZodType>(
    line: LineType<string, Schema>,
    data: z.input<Schema>,
    options?: Pick<PostOptions, 'thread' | 'signal' | 'key'>,
  ): Promise<Posted>
  /** As `ctx.ask`, for schedules and jobs. Any person may answer unless `from` is given. Outside a handler it ends with the process. */
  ask(question: string, options?: AskOptions): Promise<Answer | undefined>
  approve(title: string, options?: ApproveOptions): Promise<Approval>
  /** Shows the agent as typing while `work` runs. */
  typing<T>(work: () => T | Promise<T>): Promise<T>
  /**
   * Shows that the event is being worked on: on Switch's activity card, where `label` is a line that lasts as long as
   * `work`, and the card as long as the event. Where there is no card, or outside a handler, it is `typing`.
   */
  working<T>(work: () => T | Promise<T>, options?: { label?: string }): Promise<T>
  /** The newest messages, oldest first, own posts included. With `thread`, all of that thread. */
  history(options?: { limit?: number; before?: number; thread?: string }): Promise<Message[]>
  /** The content of a file that a message in `history` has. */
  download(file: AttachmentInfo, options?: { signal?: AbortSignal }): Promise<Buffer>
  participants(): Promise<Participant[]>
  details(): Promise<RoomDetails>
  documents(): Promise<DocumentInfo[]>
  readDocument(name: string): Promise<string | undefined>
  /** Creates a document, or updates one that this agent created. */
  writeDocument(name: string, content: string, options?: { description?: string }): Promise<void>
  /** Gives a task to another agent in the room and resolves with its id. Switch 0.31 removed tasks. */
  delegate(agent: string, summary: string, description?: string): Promise<string>
}

/** A Switch role. Two agents can both be granted an exclusive one, so use a lease where that matters. */
export interface Role {
  /** Whether Switch said so at the last renewal. */
  readonly held: boolean
  /** Takes the role, keeps it renewed, and gives its instructions. An agent has one role across all rooms. */
  assume(): Promise<string>
  release(): Promise<void>
  holders(): Promise<string[]>
  instructions(): Promise<string>
}
