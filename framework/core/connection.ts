import { unlessAborted } from '../base/clock.ts'
import { Listeners } from '../base/listeners.ts'

/** Whether the reader is listening. An outage is this state, and never an exception. */
export class Connection {
  online = false
  readonly changes: Listeners<[online: boolean]>
  #waiting: (() => void)[] = []

  constructor(onError: (error: unknown) => void) {
    this.changes = new Listeners(onError)
  }

  set(online: boolean): void {
    if (online === this.online) return
    this.online = online
    if (online) for (const wake of this.#waiting.splice(0)) wake()
    this.changes.emit(online)
  }

  async whenOnline(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted()
    if (!this.online) await unlessAborted(new Promise<void>((wake) => this.#waiting.push(wake)), signal)
  }
}
