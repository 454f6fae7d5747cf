import type { Entry } from '../store/entry.ts'
import type { Inbox } from '../store/inbox-table.ts'

const IN_MEMORY = 32

/** One room's pending events, in order. Only the first few are in memory: a backlog waits on disk. */
export class Lane {
  /** An event has the lane, or it has not been opened yet. */
  isBusy = true
  /** Handlers that left the lane to wait for an answer and want it back. They go first. */
  readonly returning: (() => void)[] = []
  #entries: Entry[] = []
  #lastSeq = 0

  constructor(
    readonly id: string,
    private readonly inbox: Inbox,
    private hasMoreOnDisk: boolean,
  ) {}

  push(entry: Entry): void {
    if (this.hasMoreOnDisk || this.#entries.length >= IN_MEMORY) this.hasMoreOnDisk = true
    else {
      this.#entries.push(entry)
      this.#lastSeq = entry.seq
    }
  }

  take(): Entry | undefined {
    if (this.#entries.length === 0 && this.hasMoreOnDisk) {
      this.#entries = this.inbox.pending(this.id, this.#lastSeq, IN_MEMORY)
      this.#lastSeq = this.#entries.at(-1)?.seq ?? this.#lastSeq
      this.hasMoreOnDisk = this.#entries.length === IN_MEMORY
    }
    return this.#entries.shift()
  }
}
