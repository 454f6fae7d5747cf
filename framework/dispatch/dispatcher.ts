import { sleep } from '../base/clock.ts'
import type { Core } from '../core/needs.ts'
import type { Entry } from '../store/entry.ts'
import type { Inbox } from '../store/inbox-table.ts'
import type { Handle } from './attempt.ts'
import { Delivery } from './delivery.ts'
import { Journal } from './journal.ts'
import { Lane } from './lane.ts'
import { Slots } from './slots.ts'

/** What to do with an event. */
export type Decision =
  | { action: 'run'; handle: Handle }
  | { action: 'park'; note: string }
  /** `write` commits with the done mark. */
  | { action: 'skip'; write?: () => void }

export interface Dispatching {
  decide(entry: Entry): Decision
  /** Resolves when a lane's first event may run. */
  opens(lane: string): Promise<unknown>
}

const CONCURRENCY = 256

/** Runs events in order for each room, and concurrently across rooms. */
export class Dispatcher {
  readonly journal: Journal
  deliveries = new Set<Delivery>()
  isStopping = false
  readonly #slots = new Slots(CONCURRENCY)
  readonly #lanes = new Map<string, Lane>()
  #suspects = new Set<number>()
  #isStarted = false

  constructor(
    readonly core: Core,
    readonly inbox: Inbox,
    private readonly dispatching: Dispatching,
  ) {
    this.journal = new Journal(core, inbox)
  }

  start(): void {
    this.#suspects = new Set(this.journal.recover())
    // Until the events that were in flight at a crash have been tried, one thing runs at a time.
    if (this.#suspects.size > 0) this.#slots.resize(1)
    this.#isStarted = true
    for (const id of this.inbox.pendingLanes()) this.#open(id, true)
  }

  /** Takes events that have just been stored. */
  enqueue(entries: Entry[]): void {
    if (!this.#isStarted) return
    for (const entry of entries) {
      const lane = this.#lanes.get(entry.lane) ?? this.#open(entry.lane, false)
      lane.push(entry)
      this.advance(lane)
    }
  }

  /** Starts nothing more, and gives running handlers until `deadline` aborts. What is unfinished stays pending. */
  async drain(deadline: AbortSignal): Promise<void> {
    this.isStopping = true
    if (!this.#isStarted) return
    while (this.deliveries.size > 0) {
      for (const delivery of this.deliveries) delivery.interrupt(deadline.aborted)
      await sleep(this.core.clock, 5)
    }
    this.journal.commit()
  }

  /** Gives a free lane to whatever is next in it. */
  advance(lane: Lane): void {
    try {
      while (!lane.isBusy && !this.isStopping) {
        const next = lane.returning.shift() ?? lane.take()
        if (!next) return
        lane.isBusy = true
        if (typeof next === 'function') next()
        else this.#dispatch(lane, next)
      }
    } catch (error) {
      this.core.fail(error)
    }
  }

  release(lane: Lane): void {
    lane.isBusy = false
    this.advance(lane)
  }

  forget(delivery: Delivery): void {
    this.deliveries.delete(delivery)
    // A long-lived set's discarded tables keep their entries alive until a full collection.
    if (this.deliveries.size === 0) this.deliveries = new Set()
  }

  takeSlot({ seq }: Entry, then: (free: () => void) => void): void {
    this.#slots.take(then, this.#suspects.has(seq))
  }

  clearSuspicion({ seq }: Entry): void {
    if (this.#suspects.delete(seq) && this.#suspects.size === 0) this.#slots.resize(CONCURRENCY)
  }

  #open(id: string, hasMoreOnDisk: boolean): Lane {
    const lane = new Lane(id, this.inbox, hasMoreOnDisk)
    this.#lanes.set(id, lane)
    this.dispatching.opens(id).then(() => this.release(lane), this.core.fail)
    return lane
  }

  #dispatch(lane: Lane, entry: Entry): void {
    const decision = this.dispatching.decide(entry)
    if (decision.action === 'run') {
      const delivery = new Delivery(this, lane, entry, decision.handle)
      this.deliveries.add(delivery)
      delivery.try()
      return
    }
    this.clearSuspicion(entry)
    if (decision.action === 'skip') this.journal.finish(entry, decision.write)
    else this.journal.end(entry, () => this.inbox.update(entry, 'parked', decision.note))
    // An answer has woken its asker, who gets the lane before the next event does.
    if (decision.action === 'skip' && decision.write) this.journal.afterCommit(() => this.release(lane))
    else lane.isBusy = false
  }
}
