import { type Duration, milliseconds } from '../../../framework/base/duration.ts'
import { VirtualClock } from '../../clock.ts'

/** A virtual clock whose `advance` can be made to stop where it is, do something that takes real time, and go on. */
export class InterruptibleClock extends VirtualClock {
  #interruption: (() => Promise<void>) | undefined
  #wake = (): void => {}

  interrupt(work: () => Promise<void>): void {
    this.#interruption = work
    this.#wake()
  }

  override async advance(duration: Duration): Promise<void> {
    const end = this.monotonic() + milliseconds(duration)
    const left = (): number => Math.max(0, end - this.monotonic())
    do {
      const work = this.#interruption
      this.#interruption = undefined
      await work?.()
      let cancel = (): void => {}
      const woken = new Promise<void>((wake) => {
        this.#wake = wake
        cancel = this.after(left(), wake)
      })
      await this.run(woken, left() + 1)
      cancel()
      // Whatever else falls due at the last instant.
      if (!this.#interruption) await super.advance(0)
    } while (this.#interruption)
  }
}
