import type { Clock } from '../../base/clock.ts'
import type { Store } from '../../store/store.ts'

/** The server's clock, as far as this member can tell from the timestamps of messages. */
export class ServerTime {
  /** The newest timestamp seen. The server's clock says at least this. */
  newest = 0
  #offset: number
  readonly #posts = new Map<string, { from: number; until: number }>()

  constructor(
    private readonly clock: Clock,
    private readonly store: Store,
  ) {
    this.#offset = store.get<number>('offset') ?? 0
  }

  now(): number {
    return Math.max(this.clock.now() + this.#offset, this.newest)
  }

  /** Notes that a post begun at `from` on this machine's clock has just been acknowledged. */
  posted(messageId: string, from: number): void {
    this.#posts.set(messageId, { from, until: this.clock.now() })
  }

  /** The server stamped an own post between its start and its answer. The offset moves no further than that demands. */
  saw(messageId: string, timestamp: number): void {
    this.newest = Math.max(this.newest, timestamp)
    const post = this.#posts.get(messageId)
    if (!post) return
    this.#posts.delete(messageId)
    const offset = Math.min(Math.max(this.#offset, timestamp - post.until), timestamp - post.from)
    if (offset !== this.#offset) this.store.set('offset', offset)
    this.#offset = offset
  }
}
