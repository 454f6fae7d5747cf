import type { z } from 'zod'
import { ConfigError, SwitchAgentsError } from '../../base/errors.ts'
import { LARGEST_MESSAGE, wireSize } from '../limits.ts'
import { parseJson } from '../wire/refusals.ts'
import type { Message } from './events.ts'

/** One type of line in a protocol: what `agent.on` listens for and `room.send` posts. */
export interface LineType<Type extends string = string, Schema extends z.ZodType = z.ZodType> {
  readonly tag: string
  readonly type: Type
  readonly schema: Schema
}

export type Protocol<Schemas extends Record<string, z.ZodType> = Record<string, z.ZodType>> = {
  readonly [Type in keyof Schemas & string]: LineType<Type, Schemas[Type]>
}

/** A line's envelope. `data` has not been checked against its type's schema. */
export interface Envelope {
  tag: string
  type: string
  id: string
  /** The writer's time, in epoch milliseconds. */
  at: number
  /** What the writer calls itself. The author is the message's sender, never this. */
  host: string
  data: unknown
}

export const LEASE_TAG = 'LEASE/1'

const TAG = '[A-Z][A-Z0-9_-]*/\\d+'
// Wider than what counts as a line, since members of the first release read a lease line with any spacing.
const LINE_START = new RegExp(`^\\s*(${TAG})\\s+(?=\\{)`)
const ZONED_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/

/** Declares typed lines, written `TAG/1 {json}`: `defineProtocol('STANDUP/1', { DONE: z.object({ text: z.string() }) })`. */
export function defineProtocol<Schemas extends Record<string, z.ZodType>>(
  tag: string,
  schemas: Schemas,
): Protocol<Schemas> {
  if (!new RegExp(`^${TAG}$`).test(tag)) {
    throw new ConfigError(
      'bad_tag',
      `"${tag}" is not a protocol tag.`,
      'Write capitals and a version, as in STANDUP/1.',
    )
  }
  const types = Object.entries(schemas).map(([type, schema]) => [type, { tag, type, schema }])
  return Object.fromEntries(types)
}

/** Writes a line, after checking its data and size. */
export function formatLine(line: LineType, { id, at, host, data }: Omit<Envelope, 'tag' | 'type'>): string {
  const checked = line.schema.safeParse(data)
  if (!checked.success) {
    const faults = checked.error.issues.map(({ path, message }) => `${['data', ...path].join('.')}: ${message}`)
    throw new SwitchAgentsError(
      'bad_line',
      `This is not a ${line.type} line (${faults.join('; ')}).`,
      'Correct its data.',
    )
  }
  const ts = new Date(at).toISOString().replace('Z', '000Z')
  // Switch finds mentions inside JSON too; an escaped @ wakes nobody.
  const json = JSON.stringify({ v: 1, id, type: line.type, host, ts, data }).replace(
    /[@\u007f-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
  const text = `${line.tag} ${json}`
  if (wireSize(text) <= LARGEST_MESSAGE) return text
  throw new SwitchAgentsError(
    'too_large',
    `This ${line.type} line is over ${LARGEST_MESSAGE} bytes.`,
    'Put less in it.',
  )
}

/** The tag of a text that has the form of a line, and whether it is spaced exactly as lines are written. */
function recognise(text: string): { tag: string; isExact: boolean } | undefined {
  const [start, tag] = LINE_START.exec(text) ?? []
  return tag ? { tag, isExact: start === `${tag} ` } : undefined
}

/** Reads any line, a lease's too. Only agents write lines: what a person types is text, whatever it looks like. */
export function readLine({
  text,
  sender,
}: Pick<Message, 'text' | 'sender'>): { tag: string; fields: Record<string, unknown> } | undefined {
  const start = sender.isAgent ? recognise(text) : undefined
  const fields = start?.isExact ? parseJson(text.slice(start.tag.length)) : undefined
  return start && fields ? { tag: start.tag, fields: fields as Record<string, unknown> } : undefined
}

/** Reads the envelope of a line. */
export function parseLine(message: Pick<Message, 'id' | 'text' | 'sender' | 'timestamp'>): Envelope | undefined {
  const line = readLine(message)
  if (!line) return undefined
  const { tag, fields } = line
  const { type, id = message.id, ts = message.timestamp, host = message.sender.name, data = {} } = fields
  const at = typeof ts === 'number' ? ts : typeof ts === 'string' && ZONED_TIME.test(ts) ? Date.parse(ts) : Number.NaN
  const isValid = typeof type === 'string' && typeof id === 'string' && typeof host === 'string' && Number.isFinite(at)
  return isValid ? { tag, type, id, at, host, data } : undefined
}

/** Keeps text that looks like a line from being read as one, with a zero-width space in front. */
export function asPlainText(text: string): string {
  return recognise(text) ? `\u200b${text}` : text
}
