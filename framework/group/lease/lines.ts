import { z } from 'zod'
import type { Message } from '../../switch/messages/events.ts'
import { LEASE_TAG, readLine } from '../../switch/messages/lines.ts'

const about = { lease: z.string(), id: z.string() }
const keys = z.array(z.string())
// `watch` says that the holder leaves the role to someone else.
const holding = { fence: z.number().nonnegative(), watch: z.boolean().optional() }

/** How a spell of holding ended. A claim that never held has none. */
export const End = z.enum(['released', 'lost'])
export type End = z.infer<typeof End>

const LeaseLine = z.discriminatedUnion('type', [
  z.object({ type: z.literal('claim'), ...about, rank: z.number() }),
  z.object({ type: z.literal('won'), ...about, over: keys, ...holding }),
  z.object({ type: z.literal('keep'), ...about, against: keys, ...holding }),
  z.object({ type: z.literal('drop'), ...about, end: End.optional() }),
])
export type LeaseLine = z.infer<typeof LeaseLine>

/** How other lines name a claim. It includes the sender, so nobody can speak for another's claim. */
export function claimKey(sender: string, id: string): string {
  return `${sender}/${id}`
}

export function formatLeaseLine(line: LeaseLine): string {
  return `${LEASE_TAG} ${JSON.stringify(line).replaceAll('@', '\\u0040')}`
}

/** Undefined for any other message, and for a line about another lease. */
export function parseLeaseLine(message: Pick<Message, 'text' | 'sender'>, lease: string): LeaseLine | undefined {
  const found = readLine(message)
  const line = found?.tag === LEASE_TAG ? LeaseLine.safeParse(found.fields).data : undefined
  return line?.lease === lease ? line : undefined
}
