import type { Clock } from '../../base/clock.ts'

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
