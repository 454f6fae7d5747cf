import type { Clock } from './clock.ts'

/** A sleep that can be cut short. A ring while nobody sleeps cuts the next sleep short. */
export class Alarm {
  #rung = false
  #wake: (() => void) | undefined

  /** It rings when `signal` aborts, and does not sleep again. */
  constructor(
    private readonly clock: Clock,
    private readonly signal?: AbortSignal,
  ) {
    signal?.addEventListener('abort', () => this.ring())
  }

  ring(): void {
    if (this.#wake) this.#wake()
    else this.#rung = true
  }

  sleep(ms: number): Promise<void> {
    const rung = this.#rung
    this.#rung = false
    if (rung || this.signal?.aborted) return Promise.resolve()
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#wake = undefined
        cancel()
        resolve()
      }
      const cancel = this.clock.after(Math.ceil(ms), wake)
      this.#wake = wake
    })
  }
}
