import type { Entry } from '../store/entry.ts'
import type { Inbox } from '../store/inbox-table.ts'

const IN_MEMORY = 32

/**
 * One room's pending events, in order. One event has the lane at a time. Only the first few are in memory: a backlog
 * waits on disk. A new lane is shut until its first `release`.
 */
export class Lane {
  #isTaken = true
  #isHandingOut = false
  #isClosed = false
  /** Events that left the lane to wait and want it back. They go first. */
  readonly #returning: (() => void)[] = []
  #entries: Entry[] = []
  #lastSeq = 0
  #turn = 0
  /** Each is called once the events up to its number have had their turn. */
  #passing: { seq: number; resolve: () => void }[] = []

  constructor(
    private readonly id: string,
    private readonly inbox: Inbox,
    private hasMoreOnDisk: boolean,
    /** Called with each event when it gets the lane. */
    private readonly onTurn: (entry: Entry) => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Rises each time that the lane changes hands. */
  get turn(): number {
    return this.#turn
  }

  get hasWaiting(): boolean {
    return this.#entries.length + this.#returning.length > 0 || this.hasMoreOnDisk
  }

  /** Resolves when the events up to `seq` have had their turn. */
  passed(seq: number): Promise<void> {
    return new Promise((resolve) => {
      this.#passing.push({ seq, resolve })
      this.#handOut()
    })
  }

  push(entry: Entry): void {
    // It has been read from disk already.
    if (entry.seq <= this.#lastSeq) return
    if (this.hasMoreOnDisk || this.#entries.length >= IN_MEMORY) this.hasMoreOnDisk = true
    else {
      this.#entries.push(entry)
      this.#lastSeq = entry.seq
    }
    this.#handOut()
  }

  /** Calls `then` when the caller has the lane again. */
  reclaim(then: () => void): void {
    this.#returning.push(then)
    this.#handOut()
  }

  release(): void {
    this.#isTaken = false
    this.#handOut()
  }

  /** Gives the lane to no new event any more. */
  close(): void {
    this.#isClosed = true
  }

  /** An event that needs no handler releases the lane from inside this loop, which must not become recursion. */
  #handOut(): void {
    if (this.#isHandingOut) return
    this.#isHandingOut = true
    try {
      while (!this.#isTaken) {
        const next = this.#returning.shift() ?? (this.#isClosed ? undefined : this.#nextEntry())
        if (typeof next !== 'function' && this.#passing.length > 0) this.#pass(next?.seq ?? Number.POSITIVE_INFINITY)
        if (!next) return
        this.#isTaken = true
        this.#turn++
        if (typeof next === 'function') next()
        else this.onTurn(next)
      }
    } catch (error) {
      this.onError(error)
    } finally {
      this.#isHandingOut = false
    }
  }

  #pass(nextSeq: number): void {
    if (this.#isClosed) return
    const passed = this.#passing.filter(({ seq }) => seq < nextSeq)
    this.#passing = this.#passing.filter(({ seq }) => seq >= nextSeq)
    for (const { resolve } of passed) resolve()
  }

  #nextEntry(): Entry | undefined {
    if (this.#entries.length === 0 && this.hasMoreOnDisk) {
      this.#entries = this.inbox.pending(this.id, this.#lastSeq, IN_MEMORY)
      this.#lastSeq = this.#entries.at(-1)?.seq ?? this.#lastSeq
      this.hasMoreOnDisk = this.#entries.length === IN_MEMORY
    }
    return this.#entries.shift()
  }
}
