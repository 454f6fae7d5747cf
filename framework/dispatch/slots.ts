import PQueue from 'p-queue'

/** Lets only so many events run at once. */
export class Slots {
  readonly #queue = new PQueue()
  /** Taken while nobody waited. These go past the queue, whose promises would cost more than a short handler does. */
  #direct = 0

  constructor(private limit: number) {}

  resize(limit: number): void {
    this.limit = limit
    this.#share()
  }

  /** Calls `then` when a slot is free, with the function that frees it again. */
  take(then: (free: () => void) => void, isUrgent: boolean): void {
    // The last slot is always the queue's, since a queue cannot have none.
    if (this.#direct < this.limit - 1 && this.#queue.size + this.#queue.pending === 0) {
      this.#direct++
      then(this.#freeDirect)
      return
    }
    this.#share()
    void this.#queue.add(() => new Promise<void>(then), { priority: isUrgent ? 1 : 0 })
  }

  readonly #freeDirect = (): void => {
    this.#direct--
    if (this.#queue.size > 0) this.#share()
  }

  #share(): void {
    this.#queue.concurrency = Math.max(1, this.limit - this.#direct)
  }
}
