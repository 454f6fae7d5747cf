import { backoff, sleep } from '../base/clock.ts'
import { messageOf, SwitchAgentsError } from '../base/errors.ts'
import { type Directory, type Mark, reaches } from '../core/directory.ts'
import type { Needs } from '../core/needs.ts'
import { StorageError } from '../store/database.ts'
import { type HistoryEntry, readBack } from '../switch/messages/history.ts'
import { isStoredFormOf } from '../switch/messages/stored-form.ts'
import { SwitchError } from '../switch/wire/refusals.ts'
import type { OwnPosts } from './own-posts.ts'

/** One message. With a `file` (base64), `body` is its name. */
export interface Post {
  body: string
  thread?: string
  file?: { data: string; type?: string }
  /** It is meant to notify everyone in the room. */
  pagesRoom?: true
  /** It was posted under a signal, and so does not outlive its process. */
  fenced?: boolean
}

export interface Origin {
  /** A post with a key that is already stored is not sent again. */
  key?: string
  /** The id of the event whose handler posts. */
  event?: string
  signal?: AbortSignal
}

interface Row {
  seq: number
  room: string
  post: string
  status: 'waiting' | 'sending' | 'sent' | 'failed'
  mark: string | null
  message_id: string | null
}

interface Waiter {
  promise: Promise<string>
  resolve(id: string): void
  reject(error: unknown): void
  signal?: AbortSignal
}

/** How long a post with no answer is given to land before history is searched for it. */
export const SETTLE = 5_000
// A new member's posts are refused until it has joined. Eight refusals would get the key throttled.
const MOST_REFUSALS = 5
const OPEN = "status IN ('waiting', 'sending')"

/** Posts wait here on disk, and go out once each, in order for each room. */
export class Outbox {
  readonly #waiters = new Map<number, Waiter>()
  readonly #senders = new Map<string, Promise<void>>()

  constructor(
    private readonly needs: Needs<
      'client' | 'clock' | 'connection' | 'counters' | 'database' | 'fail' | 'log' | 'random' | 'signal'
    >,
    private readonly directory: Directory,
    private readonly ownPosts: OwnPosts,
    private readonly onSent: (room: string) => void,
  ) {}

  get waiting(): number {
    return this.needs.database.get<{ count: number }>(`SELECT count(*) AS count FROM outbox WHERE ${OPEN}`)?.count ?? 0
  }

  /** Goes on with what the last process left. */
  resume(): void {
    const rows = this.needs.database.all<{ room: string }>(`SELECT DISTINCT room FROM outbox WHERE ${OPEN}`)
    for (const { room } of rows) this.#wake(room)
  }

  /** Gives the message's id: at once if an earlier run of the handler has sent it, otherwise when it is sent. */
  add(room: string, post: Post, { key, event, signal }: Origin = {}): string | Promise<string> {
    const { database, clock } = this.needs
    const earlier = key ? database.get<Row>('SELECT seq, status, message_id FROM outbox WHERE key = ?', key) : undefined
    if (earlier?.message_id) return earlier.message_id
    if (earlier && earlier.status !== 'failed') return this.#await(earlier.seq, signal)
    const json = JSON.stringify({ ...post, fenced: signal && true })
    const sql = 'REPLACE INTO outbox (key, event, room, post, at) VALUES (?, ?, ?, ?, ?)'
    database.run(sql, key ?? null, event ?? null, room, json, clock.now())
    const { seq } = database.get<{ seq: number }>('SELECT last_insert_rowid() AS seq') as { seq: number }
    this.#wake(room)
    return this.#await(seq, signal)
  }

  /** Resolves when the room, or every room, has nothing left to send. */
  async flushed(room?: string): Promise<void> {
    if (room) await this.#senders.get(room)
    else while (this.#senders.size > 0) await Promise.all(this.#senders.values())
  }

  /** Forgets finished posts that no re-run and no search of history can ask about any more. */
  prune(before: number): void {
    const sql = `DELETE FROM outbox WHERE at < ? AND status IN ('sent', 'failed')
      AND room NOT IN (SELECT room FROM outbox WHERE ${OPEN})
      AND (event IS NULL OR event NOT IN (SELECT id FROM inbox))`
    this.needs.database.run(sql, before)
  }

  #await(seq: number, signal: AbortSignal | undefined): Promise<string> {
    const known = this.#waiters.get(seq)
    if (known) return known.promise
    const waiter = { signal } as Waiter
    waiter.promise = new Promise((resolve, reject) => Object.assign(waiter, { resolve, reject }))
    // A failure is logged here, so a post that nobody awaits does not take the process down.
    waiter.promise.catch(() => {})
    const expire = (): void => waiter.reject(expired())
    signal?.addEventListener('abort', expire)
    waiter.promise.finally(() => signal?.removeEventListener('abort', expire)).catch(() => {})
    this.#waiters.set(seq, waiter)
    return waiter.promise
  }

  #wake(room: string): void {
    if (!this.#senders.has(room)) this.#senders.set(room, this.#sendAll(room).catch(this.needs.fail))
  }

  async #sendAll(room: string): Promise<void> {
    const { database, counters, log, signal } = this.needs
    try {
      // The transaction that added the post commits first.
      await undefined
      for (;;) {
        const row = database.get<Row>(`SELECT * FROM outbox WHERE ${OPEN} AND room = ? ORDER BY seq LIMIT 1`, room)
        if (!row) return
        try {
          const id = await this.#deliver(row, JSON.parse(row.post))
          const sql = "UPDATE outbox SET status = 'sent', message_id = ?, post = '', mark = NULL WHERE seq = ?"
          database.transaction(() => database.run(sql, id, row.seq), { flush: false })
          counters.posts++
          this.#waiters.get(row.seq)?.resolve(id)
          this.onSent(room)
        } catch (error) {
          // These leave the post for the next start.
          if (signal.aborted || error instanceof StorageError || (error as SwitchError).code === 'unauthorized')
            throw error
          database.run(
            "UPDATE outbox SET status = 'failed', note = ? WHERE seq = ?",
            JSON.stringify(messageOf(error)),
            row.seq,
          )
          counters.failedPosts++
          log.warn({ room: this.directory.nameOf(room) }, `a post was not sent: ${messageOf(error)}`)
          this.#waiters.get(row.seq)?.reject(error)
        }
        this.#waiters.delete(row.seq)
      }
    } finally {
      this.#senders.delete(room)
    }
  }

  async #deliver(row: Row, post: Post): Promise<string> {
    const { clock, connection, random, signal } = this.needs
    let unanswered: Mark | undefined = row.status === 'sending' ? JSON.parse(row.mark as string) : undefined
    let hasSettled = false
    for (let failures = 0, refusals = 0; ; failures++) {
      await connection.whenOnline(signal)
      const mark = (await this.directory.whenMarked(row.room))?.mark
      if (!mark) throw this.directory.unknown(row.room)
      try {
        if (unanswered) {
          if (!hasSettled) await sleep(clock, SETTLE, signal)
          hasSettled = true
          const id = await this.#findLanded(row.room, post, unanswered)
          if (id) return id
          unanswered = undefined
        }
        if (post.fenced && this.#waiters.get(row.seq)?.signal?.aborted !== false) throw expired()
        this.needs.database.run(
          "UPDATE outbox SET status = 'sending', mark = ? WHERE seq = ?",
          JSON.stringify(mark),
          row.seq,
        )
        return await this.#send(row.room, post).catch((error) => {
          hasSettled = false
          if (error.uncertain || signal.aborted) unanswered = mark
          else this.needs.database.run("UPDATE outbox SET status = 'waiting' WHERE seq = ?", row.seq)
          throw error
        })
      } catch (error) {
        if (!(error instanceof SwitchError)) throw error
        if (error.code === 'no_thread' && post.thread) {
          this.needs.log.warn(
            { room: this.directory.nameOf(row.room) },
            'the thread is gone, so the post goes to the room',
          )
          post.thread = undefined
          continue
        }
        // Switch took the post, in words that are not understood. History can say which message it became.
        if (error.code === 'unexpected_answer' && unanswered && !hasSettled) {
          const id = await this.#findLanded(row.room, post, unanswered)
          if (id) this.needs.client.http.answers.warn(error.message)
          if (id) return id
        }
        if (!error.transient) {
          if (++refusals === MOST_REFUSALS || !['send_failed', 'not_found', 'forbidden'].includes(error.code))
            throw error
          if (error.code !== 'send_failed') await this.directory.refresh().catch(() => {})
        }
        await sleep(clock, error.retryAfter ?? backoff(failures + 1, random), signal)
      }
    }
  }

  #send(room: string, { body, thread, file, pagesRoom }: Post): Promise<string> {
    const options = { thread, signal: this.needs.signal }
    if (!file) return this.needs.client.post(room, body, { ...options, pagesRoom })
    return this.needs.client.upload(
      room,
      { name: body, type: file.type, data: Buffer.from(file.data, 'base64') },
      options,
    )
  }

  /** Switch has no idempotent post. An own message with this body, newer than `mark`, that no other post accounts for, is it. */
  async #findLanded(room: string, post: Post, mark: Mark): Promise<string | undefined> {
    const { entries } = await readBack(
      (window) => this.needs.client.history(room, { ...window, signal: this.needs.signal }),
      (entry) => reaches(mark, entry),
    )
    this.ownPosts.recognise(entries)
    const isNew = ({ id, timestamp }: HistoryEntry): boolean => timestamp >= mark.time && !mark.ids.includes(id)
    const isSame = ({ text, attachments }: HistoryEntry): boolean =>
      isStoredFormOf(post.body, text) || attachments[0]?.name === post.body
    return entries.find(
      (entry) => isSame(entry) && isNew(entry) && this.ownPosts.isOwn(entry) && !this.ownPosts.wasSent(entry.id),
    )?.id
  }
}

function expired(): SwitchAgentsError {
  return new SwitchAgentsError(
    'expired',
    'The post expired before it was sent.',
    'Its signal aborted, or its process ended.',
  )
}
