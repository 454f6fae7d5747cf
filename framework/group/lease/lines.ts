import { z } from 'zod'
import type { Message } from '../../switch/messages/events.ts'
import { LEASE_TAG, readLine } from '../../switch/messages/lines.ts'

const about = { lease: z.string(), id: z.string() }
const keys = z.array(z.string())
// The first release states no `ttl`, and passes over this one.
const ttl = z.number().positive().optional()
// `watch` says that the holder leaves the role to someone else.
const holding = { fence: z.number().nonnegative(), watch: z.boolean().optional(), ttl }

/** How a spell of holding ended. A claim that never held has none. */
export const End = z.enum(['released', 'lost'])
export type End = z.infer<typeof End>

const LeaseLine = z.discriminatedUnion('type', [
  z.object({ type: z.literal('claim'), ...about, rank: z.number(), ttl }),
  z.object({ type: z.literal('won'), ...about, over: keys, ...holding }),
  z.object({ type: z.literal('keep'), ...about, against: keys, ...holding }),
  z.object({ type: z.literal('drop'), ...about, end: End.optional() }),
])
export type LeaseLine = z.infer<typeof LeaseLine>

/** A fence starts from the server's clock and gains one at a handover, so no true one is this far ahead of its line. */
const FENCE_LEAD = 365 * 86_400_000

export function isAbsurd(fence: number, postedAt: number): boolean {
  return fence > postedAt + FENCE_LEAD
}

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
