import { type Mark, reaches } from '../core/directory.ts'
import type { Needs } from '../core/needs.ts'
import { type HistoryEntry, readBack } from '../switch/messages/history.ts'
import { isStoredFormOf, isStoredNameOf, resembles } from '../switch/messages/stored-form.ts'
import type { OwnPosts } from './own-posts.ts'
import type { StoredPost } from './post.ts'

export type Landing = { id: string } | 'absent' | 'out of reach'

// 0.9 never says that a page is all there is. One this short, of a room that was empty at the mark, is.
const SHORT_PAGE = 200

/** Switch has no idempotent post. An own message like this one, newer than `mark`, that no other post accounts for, is it. */
export async function findLanding(
  { client, log, signal }: Needs<'client' | 'log' | 'signal'>,
  ownPosts: OwnPosts,
  room: string,
  { body, file }: StoredPost,
  mark: Mark,
): Promise<Landing> {
  const { entries, reached } = await readBack(
    (window) => client.history(room, { ...window, signal }),
    (entry) => reaches(mark, entry),
  )
  ownPosts.recognise(entries)
  const isNew = ({ id, timestamp }: HistoryEntry): boolean => timestamp >= mark.time && !mark.ids.includes(id)
  const candidates = entries.filter(
    (entry) => entry.kind !== 'join' && isNew(entry) && ownPosts.isOwn(entry) && !ownPosts.wasSent(entry.id),
  )
  const same = candidates.find(
    ({ text, attachments: [first] }) => isStoredFormOf(body, text) || (first && isStoredNameOf(body, first.name)),
  )
  if (same) return same
  const alike = candidates.find(({ text, attachments }) => attachments.length > 0 === !!file && resembles(body, text))
  if (alike) log.warn({ message: alike.id }, 'a post with no answer was found in history with a changed text')
  return alike ?? (reached || (mark.ids.length === 0 && entries.length < SHORT_PAGE) ? 'absent' : 'out of reach')
}
