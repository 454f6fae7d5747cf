import { backoff, sleep } from '../../base/clock.ts'
import type { Needs } from '../../core/needs.ts'
import { SwitchError } from '../../switch/wire/refusals.ts'

/** Repeats a request through an outage. It is given up if it fails for `patience` ms while the agent stays online. */
export async function persist<T>(
  { clock, connection, random }: Needs<'clock' | 'connection' | 'random'>,
  signal: AbortSignal,
  request: () => Promise<T>,
  patience = Number.POSITIVE_INFINITY,
): Promise<T> {
  for (let failures = 0, since = clock.monotonic(); ; failures++) {
    if (!connection.online) {
      await connection.whenOnline(signal)
      since = clock.monotonic()
    }
    try {
      return await request()
    } catch (error) {
      if (!(error instanceof SwitchError) || !error.transient) throw error
      if (connection.online && clock.monotonic() - since > patience) throw error
      await sleep(clock, error.retryAfter ?? backoff(failures, random), signal)
    }
  }
}
