import type { Grant, Lease } from '../api/lease.ts'
import { sleep } from '../base/clock.ts'
import { messageOf } from '../base/errors.ts'
import type { Needs } from '../core/needs.ts'

const RETRY_AFTER = 5_000

/** Calls `work` each time the lease is won. Rejects only when the agent stops. */
export async function whileHeld(
  { clock, log, stopping }: Needs<'clock' | 'log' | 'stopping'>,
  lease: Pick<Lease, 'acquire'>,
  name: string,
  work: (grant: Grant) => unknown,
): Promise<void> {
  while (!stopping.aborted) {
    const grant = await lease.acquire({ signal: stopping })
    const { signal } = grant
    try {
      await work(grant)
      if (!signal.aborted) await new Promise((ended) => signal.addEventListener('abort', ended))
    } catch (error) {
      if (signal.aborted || stopping.aborted) continue
      log.warn({ lease: name }, `will try the lease's work again: ${messageOf(error)}`)
      await sleep(clock, RETRY_AFTER, stopping)
    }
  }
}
