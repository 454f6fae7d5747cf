import { backoff } from '../base/clock.ts'
import { messageOf, stopped } from '../base/errors.ts'
import { StorageError } from '../store/database.ts'
import type { Entry } from '../store/entry.ts'
import { type Handle, Run, type Turn } from './attempt.ts'
import type { Dispatcher } from './dispatcher.ts'
import type { Lane } from './lane.ts'

const MOST_TRIES = 3

/** One event's way through its tries, until it is done or dead. It keeps its lane meanwhile, unless a handler asks. */
export class Delivery implements Turn {
  #run: Run | undefined
  #hasLane = true
  #freeSlot: (() => void) | undefined
  #cancelRetry: (() => void) | undefined

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly lane: Lane,
    private readonly entry: Entry,
    private readonly handle: Handle,
  ) {}

  try(): void {
    const { core, journal } = this.dispatcher
    this.#takeTurn(() => {
      if (this.dispatcher.isStopping) return this.#close()
      const run = new Run(core, this.entry, this)
      this.#run = run
      const onDone = (): void => {
        core.counters.handled++
        journal.finish(this.entry, run.hasWrites ? () => run.commit() : undefined)
        this.#close()
      }
      journal.begin(this.entry, () => run.execute(this.handle, onDone, (error) => this.#failed(error)))
    })
  }

  /** At a stop. What is only waiting ends at once; a running handler ends at the deadline. */
  interrupt(isDeadline: boolean): void {
    this.#cancelRetry?.()
    if (!this.#run) this.#close()
    else if (isDeadline || !this.#hasLane) this.#run.abort(stopped())
  }

  rest(): void {
    this.dispatcher.journal.end(this.entry)
  }

  resume(): Promise<void> {
    return new Promise((resolve) => this.dispatcher.journal.begin(this.entry, resolve))
  }

  leave(): void {
    this.#releaseSlot()
    this.#releaseLane()
    if (this.dispatcher.isStopping) this.interrupt(false)
  }

  rejoin(): Promise<void> {
    return new Promise((resolve) => (this.#hasLane ? resolve() : this.#takeTurn(resolve)))
  }

  #failed(error: unknown): void {
    const { core, journal, inbox } = this.dispatcher
    const { entry } = this
    this.#run = undefined
    if (error instanceof StorageError) core.fail(error)
    if (this.dispatcher.isStopping) {
      journal.end(entry)
      this.#close()
      return
    }
    core.counters.handlerFailures++
    const isDead = ++entry.tries >= MOST_TRIES
    journal.end(entry, () => inbox.update(entry, isDead ? 'dead' : 'pending', messageOf(error)))
    if (isDead) {
      journal.reportDead(entry, { err: error })
      this.#close()
      return
    }
    core.log.warn({ event: entry.id, tries: entry.tries, err: error }, 'a handler failed; trying again')
    this.#releaseSlot()
    this.#cancelRetry = core.clock.after(backoff(entry.tries + 1, core.random), () => this.try())
  }

  /** Calls `then` when this has both its lane and one of the dispatcher's slots. */
  #takeTurn(then: () => void): void {
    const takeSlot = (): void => {
      this.#hasLane = true
      this.dispatcher.takeSlot(this.entry, (free) => {
        this.#freeSlot = free
        if (this.dispatcher.deliveries.has(this)) then()
        else this.#close()
      })
    }
    if (this.#hasLane) takeSlot()
    else {
      this.lane.returning.push(takeSlot)
      this.dispatcher.advance(this.lane)
    }
  }

  #releaseSlot(): void {
    this.dispatcher.clearSuspicion(this.entry)
    this.#freeSlot?.()
    this.#freeSlot = undefined
  }

  #releaseLane(): void {
    if (!this.#hasLane) return
    this.#hasLane = false
    this.dispatcher.release(this.lane)
  }

  #close(): void {
    this.dispatcher.forget(this)
    this.#releaseSlot()
    this.#releaseLane()
  }
}
