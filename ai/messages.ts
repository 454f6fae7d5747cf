import { isUtf8 } from 'node:buffer'
import type { FilePart, ModelMessage, TextPart } from 'ai'
import {
  type AttachmentInfo,
  type Duration,
  isSpoken,
  type Message,
  type MessageContext,
  milliseconds,
  SwitchError,
} from 'switch-agents'
import { takeBurst } from './burst.ts'
import { forModel } from './shown.ts'
import { LARGEST_STORED } from './stored.ts'

export interface MessagesOptions {
  /** The most characters of messages and text files: 60,000. The oldest are left out first. */
  maxLength?: number
  /** The most bytes of images: 5 MB. Give 0 for a model that cannot see. */
  maxImageBytes?: number
  /** For a message in no thread, how many of the room's newest to read as well: none, or 50 in a direct chat. */
  recent?: number
  /** Waits until the sender has paused this long, and takes their messages as one turn. */
  burst?: Duration
}

/** What is left of the limits. */
interface Space {
  length: number
  imageBytes: number
}

const IMAGE = /^image\/(png|jpeg|gif|webp)$/
const NOT_TEXT = /^(image|audio|video)\/|^application\/(pdf|zip)$/
const LARGEST_TEXT_FILE = 2 ** 20
const CUT = '… (cut)'

/** The conversation that the message is in, for a model. It is read once, so every try gets the same. */
export async function messagesOf(ctx: MessageContext, options: MessagesOptions = {}): Promise<ModelMessage[]> {
  const { maxLength = 60_000, maxImageBytes = 5_000_000, recent = ctx.direct ? 50 : 0, burst } = options
  const { id, text, sender, timestamp, thread } = ctx
  const own = { id, text, sender, timestamp, thread, attachments: ctx.attachments.map(({ download, ...file }) => file) }
  // Switch mentions the agent to say that another is away, which nobody should pay a model to answer.
  if (!isSpoken(own)) ctx.abandon()
  const turn = burst === undefined ? [own] : await takeBurst(ctx, own, milliseconds(burst))

  async function read(): Promise<ModelMessage[]> {
    const space = { length: maxLength, imageBytes: maxImageBytes }
    const messages: ModelMessage[] = []
    for (const message of [...(await earlier(ctx, turn, recent)), ...turn].reverse()) {
      const isNewest = messages.length === 0
      if (!isNewest && space.length < lineOf(message).length) break
      messages.unshift(await toModelMessage(ctx, message, space))
    }
    return messages
  }
  return ctx.step('messages', read, { input: JSON.stringify(options), maxBytes: LARGEST_STORED + 2 * maxImageBytes })
}

const isOwn = ({ agent }: MessageContext, { sender }: Message): boolean => sender.isAgent && sender.name === agent.name

/** What others said later gets a turn of its own. The agent's later posts answer what came before. */
async function earlier(ctx: MessageContext, turn: Message[], recent: number): Promise<Message[]> {
  const { room, thread } = ctx
  if (!thread && recent === 0) return []
  const history = await room.history(thread ? { thread } : { limit: recent })
  const end = turn.at(-1)?.timestamp ?? ctx.timestamp
  return history.filter(
    (message) =>
      isSpoken(message) &&
      !turn.some(({ id }) => id === message.id) &&
      (message.timestamp <= end || isOwn(ctx, message)),
  )
}

/** A name is not an identity, so the sender's id goes with it. */
export function fieldsOf({ sender, text }: Pick<Message, 'sender' | 'text'>): object {
  return { from: sender.name, is: sender.isAgent ? 'agent' : 'person', id: sender.id, text }
}

const lineOf = (message: Pick<Message, 'sender' | 'text'>): string => forModel(fieldsOf(message))

/** Writes as much of `text` as there is space for, and uses that space up. */
function within(text: string, write: (text: string) => string, space: Space): string {
  let line = write(text)
  for (let kept = text.length; line.length > space.length && kept > 0; ) {
    kept = Math.max(0, Math.min(kept - 1, Math.floor((kept * space.length) / line.length)))
    line = write(text.slice(0, kept) + CUT)
  }
  space.length -= line.length
  return line
}

async function toModelMessage(ctx: MessageContext, message: Message, space: Space): Promise<ModelMessage> {
  const { sender, text, attachments } = message
  if (isOwn(ctx, message)) return { role: 'assistant', content: within(text || '(a file)', (kept) => kept, space) }
  const line = within(text, (kept) => lineOf({ sender, text: kept }), space)
  if (attachments.length === 0) return { role: 'user', content: line }
  const content: (TextPart | FilePart)[] = [{ type: 'text', text: line }]
  for (const file of attachments) content.push(...(await partsOf(ctx, file, space)))
  return { role: 'user', content }
}

async function partsOf(ctx: MessageContext, file: AttachmentInfo, space: Space): Promise<(TextPart | FilePart)[]> {
  const part = (field: string, value: string): TextPart => ({
    type: 'text',
    text: within(value, (kept) => forModel({ file: file.name, [field]: kept }), space),
  })
  const isImage = IMAGE.test(file.type)
  const largest = isImage ? space.imageBytes : LARGEST_TEXT_FILE
  if (!isImage && NOT_TEXT.test(file.type)) return [part('leftOut', 'not text or a picture')]
  if (file.size > largest || largest === 0 || space.length <= 0) return [part('leftOut', 'too large')]
  const data = await ctx.room.download(file, { signal: ctx.signal }).catch((error) => {
    if (error instanceof SwitchError && ['not_found', 'forbidden', 'refused'].includes(error.code)) return undefined
    throw error
  })
  if (!data) return [part('leftOut', 'Switch no longer has it')]
  if (data.length > largest) return [part('leftOut', 'too large')]
  if (!isImage)
    return [
      isUtf8(data) && !data.includes(0) ? part('text', data.toString()) : part('leftOut', 'not text or a picture'),
    ]
  space.imageBytes -= data.length
  return [part('is', 'the next picture'), { type: 'file', mediaType: file.type, data: data.toString('base64') }]
}
