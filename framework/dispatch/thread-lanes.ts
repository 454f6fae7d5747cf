/** Lets one event at a time run in each thread, in the order of asking. A thread that nobody wants takes no memory. */
export class ThreadLanes {
  readonly #waiting = new Map<string, (() => void)[]>()

  /** Calls `then` when the caller has the thread. One that `isReturning` from a wait goes first. */
  take(thread: string, isReturning: boolean, then: () => void): void {
    const waiting = this.#waiting.get(thread)
    if (!waiting) {
      this.#waiting.set(thread, [])
      then()
    } else if (isReturning) waiting.unshift(then)
    else waiting.push(then)
  }

  release(thread: string): void {
    const next = this.#waiting.get(thread)?.shift()
    // At a stop each passes it on at once, which must not become recursion.
    if (next) queueMicrotask(next)
    else this.#waiting.delete(thread)
  }
}
