import type { Clock } from '../framework/base/clock.ts'

/** One machine's clocks and its process, which can be frozen or killed. */
export class Laptop implements Clock {
  /** Real time during which the monotonic clock stood still. */
  #slept = 0
  #frozen: { since: number; stopsClock: boolean; held: (() => void)[] } | undefined
  #life = 0

  constructor(
    private readonly real: Clock,
    private readonly rate: number,
    private readonly skew: number,
  ) {}

  now(): number {
    return Math.floor(this.real.now() + this.skew + this.real.monotonic() * (this.rate - 1))
  }

  monotonic(): number {
    const time = this.#frozen?.stopsClock ? this.#frozen.since : this.real.monotonic()
    return (time - this.#slept) * this.rate
  }

  after(ms: number, callback: () => void): () => void {
    const due = this.monotonic() + ms
    let cancelled = false
    let cancel: () => void
    const fire = this.inProcess(() => {
      if (cancelled) return
      if (this.monotonic() >= due) callback()
      else cancel = this.real.after((due - this.monotonic()) / this.rate + 0.01, fire)
    })
    cancel = this.real.after(ms / this.rate + 0.01, fire)
    return () => {
      cancelled = true
      cancel()
    }
  }

  /** Wraps a callback so that it waits while the process is frozen, and never runs once the process is killed. */
  inProcess(callback: () => void): () => void {
    const life = this.#life
    const run = (): void => {
      if (life !== this.#life) return
      if (this.#frozen) this.#frozen.held.push(run)
      else callback()
    }
    return run
  }

  /** A pause, or with `stopsClock` a closed lid. */
  freeze(ms: number, stopsClock: boolean): void {
    if (this.#frozen) return
    const frozen = { since: this.real.monotonic(), stopsClock, held: [] }
    this.#frozen = frozen
    this.real.after(ms, () => {
      if (stopsClock) this.#slept += this.real.monotonic() - frozen.since
      this.#frozen = undefined
      for (const run of frozen.held) this.real.after(0, run)
    })
  }

  kill(): void {
    this.#life++
  }
}
