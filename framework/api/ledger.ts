import type { z } from 'zod'
import type { LineType } from '../switch/messages/lines.ts'

/** Any line type of the protocol `P`, such as `Standup.DONE`. */
export type LineTypeOf<P> = Extract<P[keyof P], LineType>

/** A line of the protocol `P`. Checking `type` narrows `data`. */
export type LedgerLine<P> = {
  [Type in keyof P & string]: P[Type] extends LineType
    ? {
        /** Unique among its author's lines, and the same for every member. */
        readonly id: string
        readonly type: Type
        /** The name of the agent that Switch says sent it. */
        readonly author: string
        /** When it was written, in epoch milliseconds. Later than every line that its author had seen. */
        readonly at: number
        readonly data: z.output<P[Type]['schema']>
      }
    : never
}[keyof P & string]

export interface LedgerOptions<P, State> {
  /** A fresh state. Called again whenever a line arrives late and the fold starts over. */
  initial(): State
  /** Changes `state` in place. It must depend on nothing but its arguments, and must not change `line`. */
  apply(state: State, line: LedgerLine<P>): void
  /** The `host` shown in the envelope of this member's lines. The agent's name if omitted. */
  host?: string
  /**
   * Line types that only say how things stand, such as presence. Each author's newest line of such a type replaces
   * its earlier ones, and none is checkpointed. Let them set only state that the next such line overwrites.
   */
  transient?: readonly LineTypeOf<P>[]
  /**
   * Keeps a snapshot of the fold, so that only the newest thousand lines stay in memory and a late line folds only
   * those again. The state must be what `structuredClone` can copy: plain data, Maps and Sets.
   */
  snapshot?: boolean
}

/** State that every member of a group computes alike from the lines in a room. */
export interface Ledger<P, State> {
  /** The fold of all known lines. Do not keep or change it: a late line replaces the object. */
  readonly state: State
  /** The agent names whose lines count, sorted, this agent included. */
  readonly members: readonly string[]
  /** Whether this member is online and has caught up with the room's history and checkpoints. */
  readonly synced: boolean
  /** How many messages were passed over since the start: invalid, far in the future, or from outside the group. */
  readonly ignored: number
  /**
   * Adds a line. It is on disk and in `state` by the time this returns, and is sent as soon as Switch can be
   * reached. Rejects, adding nothing, if the data is invalid or `signal` has already aborted.
   */
  append<Type extends LineTypeOf<P>>(
    type: Type,
    data: z.input<Type['schema']>,
    options?: { signal?: AbortSignal },
  ): Promise<LedgerLine<P>>
  /** Reads the room now. Once it resolves, `state` has every line posted before the call. Rejects while offline. */
  sync(): Promise<void>
  /**
   * Resolves once Switch has acknowledged every line that this process has appended so far. Rejects if the post of
   * one failed for good, and again until a checkpoint has carried it. The line stays in `state`.
   */
  sent(): Promise<void>
  /** Every line that counts, in the order of the fold, read from disk as you go. For what `state` does not keep. */
  lines(): Iterable<LedgerLine<P>>
  /** Calls back, with any new lines, after `state`, `members` or `synced` changes. Returns a function that stops it. */
  onChange(listener: (lines: readonly LedgerLine<P>[]) => void): () => void
}
