import type { StandIn, StandInMessage } from '../server/index.ts'

export interface TestFile {
  name: string
  type: string
  data: Buffer
  /** `data` as UTF-8. */
  text: string
}

export interface TestMessage {
  id: string
  /** The room's name. */
  room: string
  /** The id of its thread's first message. */
  thread: string | undefined
  /** The sender's name. */
  from: string
  text: string
  files: TestFile[]
}

/** The texts that agents posted in answer. The fields are not enumerable, so it equals a plain array of those texts. */
export interface Said extends Array<string> {
  /** The id of the message that was said. */
  readonly id: string
  /** The thread that it is in, or would start. */
  readonly thread: string
  /** The same answers, whole. */
  readonly replies: TestMessage[]
}

/** Neither Switch's own words nor the traffic of leases. */
export const isSpeech = ({ byServer, body }: StandInMessage): boolean => !byServer && !body.startsWith('LEASE/1 ')

export function toTestMessage(standIn: StandIn, message: StandInMessage): TestMessage {
  const { id, room, thread, senderName, body, attachments } = message
  const files = attachments.map(({ filename, mimetype, mxc }) => {
    const data = Buffer.from(standIn.file(mxc))
    return { name: filename, type: mimetype, data, text: data.toString() }
  })
  return { id, room: room.name, thread, from: senderName, text: body, files }
}

export const textsOf = (messages: TestMessage[]): string[] => messages.map(({ text }) => text)

export function toSaid(id: string, thread: string, replies: TestMessage[]): Said {
  const fields = { id: { value: id }, thread: { value: thread }, replies: { value: replies } }
  return Object.defineProperties(textsOf(replies), fields) as Said
}
