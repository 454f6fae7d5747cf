import { createHash } from 'node:crypto'
import type { Logger } from '../../base/log.ts'
import type { Outbox } from '../../send/outbox.ts'
import type { Attempt } from '../attempt.ts'

interface PostRecord {
  digest: string
  generation: number
  parts: number
  /** A question's. No other text is ever taken for it, nor is it taken for another. */
  isExact?: true
}

export interface PostIdentity {
  /** All that tells it from another post: its room, its thread and its content. */
  content: (string | undefined)[]
  parts: number
  name?: string
  isExact?: true
}

export function digestOf(content: (string | undefined)[]): string {
  const hash = createHash('sha256')
  for (const piece of content) hash.update(`${piece?.length} `).update(piece ?? '')
  return hash.digest('base64url').slice(0, 22)
}

/**
 * Gives the outbox keys of a post's parts, which are the same in every try that means the same post. That is one
 * with the same name or content; or, since a model never says the same twice, the next one that a crash cut short.
 * After a try that threw, other content is a new post, which takes the place of one that could not be sent.
 */
export function postKeys(
  attempt: Attempt,
  { content, parts, name, isExact }: PostIdentity,
  log: Logger,
  outbox: Pick<Outbox, 'has' | 'isHeld'>,
): string[] {
  const digest = digestOf(content)
  const { generation } = attempt
  const isReplaceable = (record: PostRecord, key: string): boolean =>
    !isExact &&
    !record.isExact &&
    ((record.generation === generation && attempt.log.isInherited(key)) || outbox.isHeld(key))
  const key =
    name === undefined
      ? attempt.claim<PostRecord>('post', (record) => record.digest === digest, isReplaceable)
      : attempt.namedKey('post', name)
  const recorded = attempt.log.get<PostRecord>(key)
  const earlier = recorded && recorded.digest !== digest && outbox.isHeld(key) ? undefined : recorded
  if (earlier && earlier.digest !== digest && name === undefined) {
    const fix = 'Make the text in a `ctx.step`, or give the post a `key`.'
    log.warn({ event: attempt.entry.id }, `a post differs from the one before the restart, and is taken for it. ${fix}`)
  }
  // The first release kept no record of a post, and sent a long text whole.
  const wasWhole = !recorded && parts > 1 && outbox.has(key)
  const record = { digest, parts: wasWhole ? 1 : parts, isExact, ...earlier, generation }
  if (earlier?.generation !== generation) attempt.log.set(key, record)
  return Array.from({ length: Math.min(parts, record.parts) }, (_, part) => (part === 0 ? key : `${key}+${part}`))
}
