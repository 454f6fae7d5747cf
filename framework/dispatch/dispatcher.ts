import { sleep } from '../base/clock.ts'
import type { Needs } from '../core/needs.ts'
import type { Entry } from '../store/entry.ts'
import type { Inbox } from '../store/inbox-table.ts'
import { type Decision, Delivery, type DeliveryNeeds, type Premises } from './delivery.ts'
import { Journal } from './journal.ts'
import { Lane } from './lane.ts'
import { WarySlots } from './slots.ts'

export interface Dispatching {
  decide(entry: Entry): Decision
  /** Resolves when a lane's first event may run. */
  opens(lane: string): Promise<unknown>
}

/** Keeps the lanes, and starts a `Delivery` for each event whose turn has come: in order in a room, and concurrently across rooms. */
export class Dispatcher {
  readonly #lanes = new Map<string, Lane>()
  readonly #premises: Premises
  #deliveries = new Set<Delivery>()
  #phase: 'new' | 'started' | 'stopping' = 'new'

  constructor(
    private readonly needs: DeliveryNeeds & Needs<'values'>,
    private readonly inbox: Inbox,
    private readonly dispatching: Dispatching,
  ) {
    this.#premises = {
      inbox,
      journal: new Journal(needs, inbox),
      slots: new WarySlots(),
      isStopping: () => this.#phase === 'stopping',
      onEnd: (delivery) => {
        this.#deliveries.delete(delivery)
        // A long-lived set's discarded tables keep their entries alive until a full collection.
        if (this.#deliveries.size === 0) this.#deliveries = new Set()
      },
    }
  }

  start(): void {
    this.#premises.slots.suspect(this.#premises.journal.recover())
    this.#phase = 'started'
    for (const id of this.inbox.pendingLanes()) this.#open(id, true)
  }

  /** Takes events that have just been stored. */
  enqueue(entries: Entry[]): void {
    if (this.#phase !== 'started') return
    for (const entry of entries) (this.#lanes.get(entry.lane) ?? this.#open(entry.lane, false)).push(entry)
  }

  /** Starts nothing more, and gives running handlers until `deadline` aborts. What is unfinished stays pending. */
  async drain(deadline: AbortSignal): Promise<void> {
    const wasStarted = this.#phase === 'started'
    this.#phase = 'stopping'
    if (!wasStarted) return
    for (const lane of this.#lanes.values()) lane.close()
    while (this.#deliveries.size > 0) {
      for (const delivery of this.#deliveries) delivery.postpone(deadline.aborted)
      await sleep(this.needs.clock, 5)
    }
    this.#premises.journal.commit()
  }

  #open(id: string, hasMoreOnDisk: boolean): Lane {
    const deliver = (entry: Entry): void => {
      const delivery = new Delivery(this.needs, this.#premises, lane, entry)
      this.#deliveries.add(delivery)
      delivery.begin(this.dispatching.decide(entry))
    }
    const lane = new Lane(id, this.inbox, hasMoreOnDisk, deliver, this.needs.fail)
    this.#lanes.set(id, lane)
    this.dispatching.opens(id).then(() => lane.release(), this.needs.fail)
    return lane
  }
}
