import { type Clock, systemClock } from './clock.ts'
import { type Duration, milliseconds } from './duration.ts'

/** An `agent` fits, so `withDeadline('30s', agent, work)` uses its clock and ends when it stops. */
export interface DeadlineOptions {
  /** Defaults to real time. */
  clock?: Clock
  /** Aborts the work sooner, with its own reason. */
  signal?: AbortSignal
  /** Makes what the signal aborts with when time is up. */
  reason?: () => unknown
}

/** Gives `work` a signal that aborts after `limit`. No timer or listener outlives the work. */
export async function withDeadline<T>(
  limit: Duration,
  { clock = systemClock, signal, reason }: DeadlineOptions,
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  const ms = milliseconds(limit)
  signal?.throwIfAborted()
  // Not AbortSignal.any: on Node 20 it can lose a time-out, and it leaks on a signal that lives long.
  const deadline = new AbortController()
  const abort = (): void => deadline.abort(signal?.reason)
  const cancel = clock.after(ms, () => deadline.abort(reason?.() ?? new Error(`stopped after ${ms / 1_000} s`)))
  signal?.addEventListener('abort', abort)
  try {
    return await work(deadline.signal)
  } finally {
    cancel()
    signal?.removeEventListener('abort', abort)
  }
}
