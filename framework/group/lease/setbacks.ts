import type { LeasePort } from './port.ts'

/** Ways for a contest to end that leave nobody holding. */
export const SETBACKS = {
  unseen: "the room's history did not show its claim",
  ousted: 'another member took it for dead',
  crossed: 'another claim won at the same time, or with a higher fence',
  slow: 'Switch took most of a ttl to answer',
}
export type Setback = keyof typeof SETBACKS

/** A race lost now and then is normal. */
const TOLERATED = 2
/** Both in TTLs. */
const LONGEST_PAUSE = 3
const PATIENCE = 10

/** How long this member has wanted a lease that nobody holds, and what has been in the way. */
export class Setbacks {
  #count = 0
  #cause: string | undefined
  #since: number

  constructor(
    private readonly port: LeasePort,
    private readonly ttl: number,
  ) {
    this.#since = port.clock.monotonic()
  }

  /** Somebody has shown that they hold the lease. */
  clear(): void {
    this.#count = 0
    this.#cause = undefined
    this.excuse()
  }

  /** Up to now, nothing was to be expected. */
  excuse(): void {
    this.#since = this.port.clock.monotonic()
  }

  blame(cause: string): void {
    this.#cause = cause
  }

  add(setback: Setback): void {
    this.#cause = `The last claim failed because ${SETBACKS[setback]}.`
    if (++this.#count !== TOLERATED + 1) return
    this.port.warn(`${this.#count} claims in a row have failed, so the next ones are spaced out. ${this.#cause}`)
  }

  /** How long to wait before the next claim. */
  pause(): number {
    const share = this.port.random()
    if (this.#count <= TOLERATED) return (share * this.ttl) / 12
    return ((1 + share) / 2) * Math.min(2 ** (this.#count - TOLERATED) / 4, LONGEST_PAUSE) * this.ttl
  }

  get stall(): string | undefined {
    if (this.port.clock.monotonic() - this.#since < PATIENCE * this.ttl) return undefined
    return `Nobody holds the lease, though this agent asks for it. ${this.#cause ?? 'Another claim is still open.'}`
  }
}
