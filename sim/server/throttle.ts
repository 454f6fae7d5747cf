import type { Clock } from '../../framework/clock.ts'
import { json, type Reply } from './wire.ts'

const COUNTED_STATUSES = [401, 403, 404, 426]
const MOST_REFUSALS = 8
const WINDOW_MS = 120_000
const FIRST_BLOCK_MS = 60_000
const LONGEST_BLOCK_MS = 900_000

interface Record {
  status: number
  times: number[]
  blockedUntil: number
  nextBlockMs: number
}

export function tooManyRequests(ms: number): Reply {
  return json({ detail: 'Too many requests; retry later' }, 429, { 'retry-after': String(Math.ceil(ms / 1000)) })
}

/** A refusal that is repeated for one token, method and path turns into 429. */
export class Throttle {
  readonly #records = new Map<string, Record>()
  readonly #clock: Clock

  constructor(clock: Clock) {
    this.#clock = clock
  }

  check(key: string): Reply | undefined {
    const left = (this.#records.get(key)?.blockedUntil ?? 0) - this.#clock.now()
    return left > 0 ? tooManyRequests(left) : undefined
  }

  count(key: string, status: number): void {
    if (!COUNTED_STATUSES.includes(status)) {
      this.#records.delete(key)
      return
    }
    const now = this.#clock.now()
    const known = this.#records.get(key)
    const record =
      known?.status === status ? known : { status, times: [], blockedUntil: 0, nextBlockMs: FIRST_BLOCK_MS }
    this.#records.set(key, record)
    record.times = [...record.times.filter((time) => now - time < WINDOW_MS), now]
    if (record.times.length < MOST_REFUSALS) return
    record.times = []
    record.blockedUntil = now + record.nextBlockMs
    record.nextBlockMs = Math.min(record.nextBlockMs * 2, LONGEST_BLOCK_MS)
  }
}
