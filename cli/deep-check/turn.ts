import { type Clock, sleep, unlessAborted } from '../../framework/base/clock.ts'

const PATIENCE = 30_000
const LOOK_EVERY = 50

/** A wait that ran out. */
export class Overdue extends Error {}

/** One step's time. Each wait in it is bounded, and says what it was for when it runs out. */
export class Turn {
  readonly #over = new AbortController()
  /** Aborts when the step ends, so that a post it gave up on cannot hold up the next step's. */
  readonly signal: AbortSignal

  constructor(
    readonly clock: Clock,
    stopping: AbortSignal,
  ) {
    this.signal = AbortSignal.any([stopping, this.#over.signal])
  }

  end(): void {
    this.#over.abort()
  }

  /** `what` ends the sentence "Waited 30 s for …". */
  async wait<T>(what: string, work: Promise<T>, patience = PATIENCE): Promise<T> {
    const late = new AbortController()
    const cancel = this.clock.after(patience, () =>
      late.abort(new Overdue(`Waited ${patience / 1_000} s for ${what}.`)),
    )
    try {
      return await unlessAborted(unlessAborted(work, late.signal), this.signal)
    } finally {
      cancel()
    }
  }

  until<T>(what: string, find: () => T | undefined | false, patience?: number): Promise<T> {
    const look = async (): Promise<T> => {
      for (;;) {
        const found = find()
        if (found) return found
        await this.pause(LOOK_EVERY)
      }
    }
    return this.wait(what, look(), patience)
  }

  pause(ms: number): Promise<void> {
    return sleep(this.clock, ms, this.signal)
  }
}
