import { createHash } from 'node:crypto'

/** Room for a picture that a model or a tool has made. */
export const LARGEST_STORED = 32 * 2 ** 20

const TAG = '\u0000type'
const REVIVERS: Record<string, (text: string) => unknown> = {
  date: (text) => new Date(text),
  url: (text) => new URL(text),
  bytes: (text) => new Uint8Array(Buffer.from(text, 'base64')),
  bigint: BigInt,
}

function tagged(value: unknown): object | undefined {
  if (value instanceof Date) return { [TAG]: 'date', text: value.toJSON() }
  if (value instanceof URL) return { [TAG]: 'url', text: value.href }
  if (value instanceof Uint8Array) return { [TAG]: 'bytes', text: Buffer.from(value).toString('base64') }
  return typeof value === 'bigint' ? { [TAG]: 'bigint', text: `${value}` } : undefined
}

/** JSON that also keeps the dates, URLs and bytes that the AI SDK's values have. */
export function pack(value: unknown): string {
  return JSON.stringify([value], function (this: Record<string, unknown>, key, json) {
    return tagged(this[key]) ?? json
  })
}

export function unpack<T>(packed: string): T {
  return JSON.parse(packed, (_, value) => REVIVERS[value?.[TAG]]?.(value.text) ?? value)[0]
}

interface Part {
  type: string
  text?: string
  toolCallId?: string
  toolName?: string
}

const TIME = /\d{4}-\d\d-\d\d|\d\d?:\d\d(:\d\d(\.\d+)?)?|\b1\d{12}\b/g

/**
 * Names a point in a conversation by what was asked and which tools were called. It leaves out what a deploy or the
 * passing of time changes: the instructions, the tools' descriptions and results, and dates and times in the text.
 */
export function gistOf(messages: readonly { role: string; content: string | readonly Part[] }[]): string {
  const gist = messages
    .filter(({ role }) => role === 'user' || role === 'assistant')
    .map(({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content } as Part] : content))
    .map((parts) =>
      parts.map((part) => part.text?.replace(TIME, '') ?? (part.toolCallId ? [part.toolName, part.toolCallId] : part)),
    )
  return createHash('sha256').update(pack(gist)).digest('base64url').slice(0, 22)
}
