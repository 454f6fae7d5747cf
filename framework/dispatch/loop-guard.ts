import type { Needs } from '../core/needs.ts'
import { isPerson, type Sender } from '../switch/messages/senders.ts'

/** Posts in answer to answers, after which the guard acts. */
export const MOST_ANSWERS = 6
/** An exchange is over after this long without a turn. */
const QUIET = 600_000

interface Exchange {
  /** For each post that no agent has answered yet: the last event that had arrived when it was made. */
  unanswered: number[]
  answers: number
  lastTurn: number
}

/** Counts unbroken back-and-forth with other agents in each room. A person's message breaks it. */
export class LoopGuard {
  readonly #exchanges = new Map<string, Exchange>()

  constructor(
    private readonly needs: Needs<'clock'>,
    private readonly lastSeq: () => number,
    private readonly setting: boolean | { exempt: readonly string[] },
  ) {}

  hear(room: string, sender: Sender): void {
    if (isPerson(sender)) this.#exchanges.delete(room)
  }

  /** Gives `park`, or else what to call for each post made in answer. */
  admit(room: string, sender: Sender, seq: number): 'park' | (() => void) | undefined {
    if (!this.setting || isPerson(sender)) return undefined
    if (this.setting !== true && sender.isAgent && this.setting.exempt.includes(sender.name)) return undefined
    const now = this.needs.clock.monotonic()
    const known = this.#exchanges.get(room)
    const exchange = known && now - known.lastTurn < QUIET ? known : { unanswered: [], answers: 0, lastTurn: now }
    this.#exchanges.set(room, exchange)
    if (exchange.answers >= MOST_ANSWERS) return 'park'
    // A message that was already waiting when we posted cannot be an answer to that post.
    const isAnswer = (exchange.unanswered[0] ?? seq) < seq
    if (isAnswer) exchange.unanswered.shift()
    return () => {
      exchange.lastTurn = this.needs.clock.monotonic()
      if (exchange.unanswered.length < 2 * MOST_ANSWERS) exchange.unanswered.push(this.lastSeq())
      if (isAnswer) exchange.answers++
    }
  }
}
