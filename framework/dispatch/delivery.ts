import { backoff } from '../base/clock.ts'
import { messageOf, stopped } from '../base/errors.ts'
import type { Needs } from '../core/needs.ts'
import { StorageError } from '../store/database.ts'
import type { Entry } from '../store/entry.ts'
import type { Inbox } from '../store/inbox-table.ts'
import { Attempt, type Handle, type WaitOptions } from './attempt.ts'
import type { Journal } from './journal.ts'
import type { Lane } from './lane.ts'
import type { WarySlots } from './slots.ts'

/** What to do with an event. */
export type Decision =
  | { action: 'run'; handle: Handle }
  | { action: 'park'; note: string }
  /** `write` commits with the done mark. */
  | { action: 'skip'; write?: () => void }

export type DeliveryNeeds = Needs<'clock' | 'counters' | 'database' | 'fail' | 'log' | 'random' | 'signal'>

/** What all deliveries share. */
export interface Premises {
  readonly inbox: Inbox
  readonly journal: Journal
  readonly slots: WarySlots
  isStopping(): boolean
  onEnd(delivery: Delivery): void
}

/** Each stage of an event's life, and what it may hold in it. A crash is blamed only on what is `inFlight`. */
const STAGES = {
  /** Getting its lane, a slot, and the commit that names it as in flight. */
  queued: { lane: true, slot: true, inFlight: true },
  running: { lane: true, slot: true, inFlight: true },
  /** A handler waits for the framework, as for a post to be sent, and the room waits with it. */
  waiting: { lane: true, slot: true, inFlight: false },
  /** A handler waits for something slow, such as an answer, and the room goes on. */
  away: { lane: false, slot: false, inFlight: false },
  /** Between two tries. */
  backingOff: { lane: true, slot: false, inFlight: false },
  /** Done, held for `replay`, or left for the next start. */
  ended: { lane: false, slot: false, inFlight: false },
} as const

const MOST_TRIES = 3

/** One event's life, from getting its lane to its done mark. Nothing else changes its stage. */
export class Delivery {
  #stage: keyof typeof STAGES = 'queued'
  #hasLane = true
  #freeSlot: (() => void) | undefined
  #isInFlight = false
  /** Whoever goes on once the event is `running`. Unset unless it is on its way there. */
  #resuming: (() => void)[] | undefined
  #attempt: Attempt | undefined
  /** The open waits of the current try. */
  #waits: WaitOptions[] = []
  #cancelRetry: (() => void) | undefined

  constructor(
    private readonly needs: DeliveryNeeds,
    private readonly premises: Premises,
    private readonly lane: Lane,
    private readonly entry: Entry,
  ) {}

  begin(decision: Decision): void {
    const { journal, inbox } = this.premises
    if (decision.action === 'run') {
      this.#try(decision.handle)
    } else if (decision.action === 'park') {
      journal.record(() => inbox.update(this.entry, 'parked', decision.note))
      this.#enter('ended')
    } else {
      journal.finish(this.entry, decision.write)
      // An answer has woken its asker, who must get the lane before the next event does.
      if (decision.write) journal.afterCommit(() => this.#enter('ended'))
      else this.#enter('ended')
    }
  }

  /** At a stop. What has not got the room ends at once, and a handler that has ends at the deadline. */
  postpone(isDeadline: boolean): void {
    if (!this.#attempt) this.#enter('ended')
    else if (isDeadline || !this.#hasLane) this.#attempt.abort(stopped())
  }

  #try(handle: Handle): void {
    this.#whenRunning(() => {
      if (this.premises.isStopping()) return this.#enter('ended')
      const attempt: Attempt = new Attempt(this.needs, this.entry, (promise, options) =>
        this.#wait(attempt, promise, options),
      )
      this.#attempt = attempt
      attempt.run(
        handle,
        () => this.#succeeded(attempt),
        (error) => this.#failed(error, handle),
      )
    })
  }

  #succeeded(attempt: Attempt): void {
    this.needs.counters.handled++
    this.premises.journal.finish(this.entry, attempt.hasWrites ? () => attempt.commit() : undefined)
    this.#enter('ended')
  }

  /** Decides between another try and a dead letter. */
  #failed(error: unknown, handle: Handle): void {
    const { clock, counters, fail, log, random } = this.needs
    const { journal, inbox } = this.premises
    const { entry } = this
    this.#attempt = undefined
    this.#waits = []
    if (error instanceof StorageError) fail(error)
    if (this.premises.isStopping()) {
      this.#enter('ended')
      return
    }
    counters.handlerFailures++
    const isDead = ++entry.tries >= MOST_TRIES
    journal.record(() => inbox.update(entry, isDead ? 'dead' : 'pending', messageOf(error)))
    if (isDead) {
      journal.reportDead(entry, { err: error })
      this.#enter('ended')
      return
    }
    log.warn({ event: entry.id, tries: entry.tries, err: error }, 'a handler failed; trying again')
    this.#enter('backingOff')
    this.#cancelRetry = clock.after(backoff(entry.tries + 1, random), () => this.#try(handle))
  }

  /** Any number of waits may be open at once. Whenever one ends, the handler goes on in its lane. */
  async #wait<T>(attempt: Attempt, promise: Promise<T>, options: WaitOptions): Promise<T> {
    if (attempt.isOver) return promise
    const wait = { ...options }
    this.#waits.push(wait)
    this.#rest()
    try {
      return await promise
    } finally {
      this.#waits = this.#waits.filter((other) => other !== wait)
      if (!attempt.isOver) await new Promise<void>((goOn) => this.#whenRunning(goOn))
      // By the next commit the handler has got as far as it can without its other waits.
      if (this.#waits.length > 0) this.premises.journal.afterCommit(() => this.#rest())
    }
  }

  #rest(): void {
    if (this.#waits.length === 0 || this.#resuming || this.#attempt?.isOver !== false) return
    this.#enter(this.#waits.some(({ freeLane }) => freeLane) ? 'away' : 'waiting')
    if (this.#stage === 'away' && this.premises.isStopping()) this.postpone(false)
  }

  /** Gets what the event lacks of its lane, a slot and its in-flight mark, in that order, and then calls back. */
  #whenRunning(then: () => void): void {
    const isUnderWay = this.#resuming !== undefined
    this.#resuming ??= []
    this.#resuming.push(then)
    this.#enter('queued')
    if (!isUnderWay) this.#getNext()
  }

  #getNext(): void {
    if (this.#stage !== 'queued') {
      // It was ended, or its try failed, while it queued. What it has just been given goes back.
      this.#enter(this.#stage)
      this.#resume()
    } else if (!this.#hasLane) {
      this.lane.reclaim(() => {
        this.#hasLane = true
        this.#getNext()
      })
    } else if (!this.#freeSlot) {
      this.premises.slots.take(this.entry.seq, (free) => {
        this.#freeSlot = free
        this.#getNext()
      })
    } else if (!this.#isInFlight) {
      this.#isInFlight = true
      this.premises.journal.markInFlight(this.entry, () => this.#getNext())
    } else {
      this.#enter('running')
      this.#resume()
    }
  }

  #resume(): void {
    const resuming = this.#resuming ?? []
    this.#resuming = undefined
    for (const then of resuming) then()
  }

  /** Moves to a stage, and gives up what may not be held in it. */
  #enter(stage: keyof typeof STAGES): void {
    const { journal, slots, onEnd } = this.premises
    const holds = STAGES[stage]
    this.#stage = stage
    // A handler's time runs only while it has nothing to wait for.
    this.#attempt?.setTimed(stage === 'running' && this.#waits.length === 0)
    if (stage === 'ended') {
      this.#cancelRetry?.()
      onEnd(this)
    }
    if (!holds.inFlight && this.#isInFlight) {
      this.#isInFlight = false
      journal.unmark(this.entry)
    }
    if (!holds.slot) {
      const free = this.#freeSlot
      this.#freeSlot = undefined
      slots.acquit(this.entry.seq)
      free?.()
    }
    if (!holds.lane && this.#hasLane) {
      this.#hasLane = false
      this.lane.release()
    }
  }
}
