import type { Clock } from '../base/clock.ts'

// With a look at history after it, and a try each for the handler's two retries, this makes a minute.
const LAST_TRY_ENDS = 42_000

/** How long one post has been failing while the server was otherwise well. */
export class Patience {
  #failures = 0
  #firstTryAt = 0
  #lastTryAt = 0
  #lastTryTook = 0

  constructor(private readonly clock: Clock) {}

  trying(): void {
    this.#lastTryAt = this.clock.monotonic()
  }

  failed(): void {
    if (this.#failures++ === 0) this.#firstTryAt = this.#lastTryAt
    this.#lastTryTook = this.clock.monotonic() - this.#lastTryAt
  }

  /** The server itself is unwell, so nothing so far counts against the post. */
  renew(): void {
    this.#failures = 0
  }

  /** Whether to give up, and not try again at `due`. Time alone never ends it at the first failure. */
  isSpent(due: number, tries = Number.POSITIVE_INFINITY): boolean {
    const nextTryEnds = Math.max(due, this.clock.monotonic()) + this.#lastTryTook
    return this.#failures >= tries || (this.#failures > 1 && nextTryEnds - this.#firstTryAt > LAST_TRY_ENDS)
  }
}
