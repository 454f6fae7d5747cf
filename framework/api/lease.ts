import type { Duration } from '../base/duration.ts'

export interface LeaseOptions {
  /**
   * A Switch role that the holder takes. It shows the holder in Switch and lets waiting members notice a silent one
   * within seconds, but it decides nothing. With `watch: true` the lease never takes the role: someone else takes it
   * on the holder's behalf, and its lapse is the hint.
   */
  role?: { room: string; name: string; watch?: boolean }
  /** Lower goes first. Each whole step above 0 delays a claim on a free lease a little. Asked afresh for each claim. */
  rank?: () => number
  /** How long a holder has to answer a challenge: 6s. Members that differ are warned, and wait for the longer. */
  ttl?: Duration
}

/** One unbroken spell of holding a lease. */
export interface Grant {
  /** Higher than that of every earlier holder. A holder that returns after an outage, unchallenged, keeps its own. */
  readonly fence: number
  /** Aborts when the lease is released, lost, or can no longer be confirmed. */
  readonly signal: AbortSignal
  /** Who held it before, if the room's history still shows that. `released` is false if that holder vanished. */
  readonly previous: { holder: string; fence: number; released: boolean } | undefined
  /** Stops holding at once, then tells the others. It never rejects, and a second call does nothing. */
  release(): Promise<void>
}

/** At most one member of a room holds it at any moment. */
export interface Lease {
  /** Whether this agent holds it now. Read it again after every `await`. */
  readonly held: boolean
  /** The holder's agent name. Undefined when nobody holds it or this member cannot know. */
  readonly holder: string | undefined
  /** The role's instructions, from shortly after this agent first takes the role. */
  readonly instructions: string | undefined
  /**
   * Waits, through outages too, until this agent holds the lease. Rejects only when `signal` aborts or the agent
   * stops. `signal` ends the wait, not the grant. While the lease is held here, it resolves to the current grant.
   */
  acquire(options?: { signal?: AbortSignal }): Promise<Grant>
  /**
   * Contends until the agent stops, and calls `work` each time this agent comes to hold the lease. The lease is kept
   * after `work` returns. If it throws, that is logged and it runs again 5 s later.
   */
  whileHeld(work: (grant: Grant) => unknown): void
  /** Calls back when `held`, `holder` or `instructions` changes. Returns a function that stops the calls. */
  onChange(listener: () => void): () => void
}
