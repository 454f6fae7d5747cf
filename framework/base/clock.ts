/** Time as the runtime sees it. It is injected, so tests and simulations can run a day in milliseconds. */
export interface Clock {
  /** Wall time in epoch milliseconds. It can jump. */
  now(): number
  /** Milliseconds from an arbitrary start. It never jumps, but may stop while the machine sleeps. */
  monotonic(): number
  /** Calls back once after `ms`. Returns a function that cancels the call. */
  after(ms: number, callback: () => void): () => void
}

/** A number in [0, 1), like `Math.random`. */
export type Random = () => number

const LONGEST_TIMEOUT = 2 ** 31 - 1

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(ms, callback) {
    if (ms <= 0) {
      const immediate = setImmediate(callback)
      return () => clearImmediate(immediate)
    }
    let timer: NodeJS.Timeout
    const wait = (left: number): void => {
      timer =
        left > LONGEST_TIMEOUT ? setTimeout(wait, LONGEST_TIMEOUT, left - LONGEST_TIMEOUT) : setTimeout(callback, left)
    }
    wait(ms)
    return () => clearTimeout(timer)
  },
}

/** Resolves after `ms`, or rejects with the signal's reason as soon as it aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(signal.reason)
    const abort = (): void => {
      cancel()
      reject(signal?.reason)
    }
    const cancel = clock.after(ms, () => {
      signal?.removeEventListener('abort', abort)
      resolve()
    })
    signal?.addEventListener('abort', abort, { once: true })
  })
}

/** Settles as `promise` does, or rejects with the signal's reason as soon as it aborts. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason)
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort, { once: true })
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort))
  })
}

/** The longest that an agent waits before it tries an unreachable server again. */
export const LONGEST_BACKOFF = 5_000

/** The jittered wait before try number `failures + 1`: from a quarter of a second, doubling up to `longest`. */
export function backoff(failures: number, random: Random, longest = LONGEST_BACKOFF): number {
  return Math.min(longest, 250 * 2 ** failures) * (0.5 + random() / 2)
}

/** One moment on both clocks. */
export interface Stamp {
  readonly monotonic: number
  readonly wall: number
}

export function stamp(clock: Clock): Stamp {
  return { monotonic: clock.monotonic(), wall: clock.now() }
}

/** The time since `then` by whichever clock says more: the monotonic one stops while a laptop sleeps. */
export function age(clock: Clock, then: Stamp): number {
  return Math.max(clock.monotonic() - then.monotonic, clock.now() - then.wall)
}
