type Taker = (free: () => void) => void

/** Lets only so many events run at once. */
export class Slots {
  readonly #urgent: Taker[] = []
  readonly #ordinary: Taker[] = []
  #taken = 0
  #isHandingOut = false

  constructor(private limit: number) {}

  resize(limit: number): void {
    this.limit = limit
    this.#handOut()
  }

  /** Calls `then` when a slot is free, with the function that frees it again. */
  take(then: Taker, isUrgent: boolean): void {
    const queue = isUrgent ? this.#urgent : this.#ordinary
    queue.push(then)
    this.#handOut()
  }

  readonly #free = (): void => {
    this.#taken--
    this.#handOut()
  }

  /** At a stop each taker frees its slot at once, which must not become recursion. */
  #handOut(): void {
    if (this.#isHandingOut) return
    this.#isHandingOut = true
    while (this.#taken < this.limit) {
      const then = this.#urgent.shift() ?? this.#ordinary.shift()
      if (!then) break
      this.#taken++
      then(this.#free)
    }
    this.#isHandingOut = false
  }
}

const CONCURRENCY = 256

/** Slots that, after a crash, run one event at a time until those in flight then have been tried. That shows which is to blame. */
export class WarySlots {
  readonly #slots = new Slots(CONCURRENCY)
  #suspects = new Set<number>()

  suspect(seqs: number[]): void {
    this.#suspects = new Set(seqs)
    if (seqs.length > 0) this.#slots.resize(1)
  }

  take(seq: number, then: Taker): void {
    this.#slots.take(then, this.#suspects.has(seq))
  }

  acquit(seq: number): void {
    if (this.#suspects.delete(seq) && this.#suspects.size === 0) this.#slots.resize(CONCURRENCY)
  }
}
