import type { Clock } from '../../framework/base/clock.ts'
import { json, type Reply } from './wire.ts'

const COUNTED_STATUSES = [401, 403, 404, 426]
const MOST_REFUSALS = 8
const WINDOW_MS = 120_000
const FIRST_BLOCK_MS = 60_000
const LONGEST_BLOCK_MS = 900_000

interface Record {
  status: number
  count: number
  firstAt: number
  blockMs: number
  blockedUntil: number
}

export function tryLater(status: 429 | 503, ms: number): Reply {
  const detail = status === 429 ? 'Too many requests; retry later' : 'Switch is busy right now. Try again in a moment.'
  return json({ detail }, status, { 'retry-after': String(Math.ceil(ms / 1000)) })
}

/** A refusal that is repeated for one token, method and path turns into 429. After that, one more is enough. */
export class Throttle {
  readonly #records = new Map<string, Record>()
  readonly #clock: Clock

  constructor(clock: Clock) {
    this.#clock = clock
  }

  check(key: string): Reply | undefined {
    const left = (this.#records.get(key)?.blockedUntil ?? 0) - this.#clock.now()
    return left > 0 ? tryLater(429, left) : undefined
  }

  count(key: string, status: number): void {
    if (!COUNTED_STATUSES.includes(status)) {
      this.#records.delete(key)
      return
    }
    const now = this.#clock.now()
    const known = this.#records.get(key)
    const goesOn = known && (known.blockMs > 0 || (known.status === status && now - known.firstAt <= WINDOW_MS))
    const record = goesOn ? known : { status, count: 0, firstAt: now, blockMs: 0, blockedUntil: 0 }
    this.#records.set(key, record)
    if (++record.count < MOST_REFUSALS) return
    record.blockMs = Math.min(record.blockMs * 2 || FIRST_BLOCK_MS, LONGEST_BLOCK_MS)
    record.blockedUntil = now + record.blockMs
  }
}
