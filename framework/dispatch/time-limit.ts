import type { Clock } from '../base/clock.ts'

/** An allowance of time that is used up only while it runs. */
export class TimeLimit {
  #left = 0
  #since = 0
  #cancel: (() => void) | undefined

  constructor(
    private readonly clock: Clock,
    private readonly onSpent: () => void,
  ) {}

  /** Sets the allowance afresh, running or not as it was. */
  reset(ms: number): void {
    const wasRunning = this.#cancel !== undefined
    this.pause()
    this.#left = ms
    if (wasRunning) this.run()
  }

  run(): void {
    if (this.#cancel) return
    this.#since = this.clock.monotonic()
    this.#cancel = this.clock.after(Math.max(1, this.#left), this.onSpent)
  }

  pause(): void {
    if (!this.#cancel) return
    this.#cancel()
    this.#cancel = undefined
    this.#left -= this.clock.monotonic() - this.#since
  }
}
