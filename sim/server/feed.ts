import type { Clock } from '../../framework/base/clock.ts'
import type { Traits } from './dialect.ts'
import type { AgentEvent, Room } from './model.ts'

export interface Item {
  seq: number
  event: AgentEvent
  room: Room
  /** How long the room's timeline was at the time. */
  roomSeq: number
  notifiable: boolean
  addedAt: number
  retracted?: boolean
}

/** `s` is the place in the agent's own events, and `r:<room id>` the place in a room. */
export type Position = { s: number } & Record<string, number>

function isNotifiable({ type, payload }: AgentEvent): boolean {
  return payload.addressed === true || payload.listening === true || type.startsWith('task_')
}

/** The events that wait for one agent. */
export class Feed {
  /** The number of the newest event. */
  head: number
  /** The number of the newest event that is no longer kept. */
  dropped: number
  /** The ids of the rooms that have had events dropped. */
  readonly roomsWithLosses = new Set<string>()
  /** Where numbering began. */
  readonly base: number
  /** On 0.9, which has queues that reading empties: one for each room, and one of notifications. */
  readonly queues = new Map<Room | 'notifications', AgentEvent[]>()
  /** Where each long-poll route has got to. */
  readonly pollers = new Map<string, Position>()
  /** The position that each ticket stands for. */
  readonly tickets = new Map<number, Position>()
  ticketsMade = 0
  readonly waiters = new Set<() => void>()
  readonly #items = new Map<number, Item>()
  readonly #traits: Traits
  readonly #clock: Clock
  #ringing = false

  constructor(traits: Traits, clock: Clock) {
    this.#traits = traits
    this.#clock = clock
    this.base = traits.storedEvents ? 2 ** 32 : 0
    this.head = this.base
    this.dropped = this.base
  }

  add(room: Room, event: AgentEvent): void {
    const notifiable = isNotifiable(event)
    if (!this.#traits.connections) {
      this.#enqueue(room, event)
      if (notifiable) this.#enqueue('notifications', event)
    } else {
      const addedAt = this.#clock.monotonic()
      const seq = ++this.head
      this.#items.set(seq, { seq, event, room, roomSeq: room.log.length, notifiable, addedAt })
      this.#trim(addedAt)
    }
    this.ring()
  }

  /** The kept events after number `seq`. */
  after(seq: number): Item[] {
    const items: Item[] = []
    for (let next = Math.max(seq, this.dropped) + 1; next <= this.head; next++)
      items.push(this.#items.get(next) as Item)
    return items.filter((item) => !item.retracted)
  }

  retract(matches: (event: AgentEvent) => boolean): void {
    for (const item of this.#items.values()) if (matches(item.event)) item.retracted = true
  }

  /** Loses every event, as if retention had run out. */
  overflow(): void {
    this.queues.clear()
    this.tickets.clear()
    for (const { room } of this.#items.values()) this.roomsWithLosses.add(room.id)
    this.#items.clear()
    this.dropped = this.head
  }

  /** Wakes the readers once the current step is over, so that they get its events together. */
  ring(): void {
    if (this.#ringing || this.waiters.size === 0) return
    this.#ringing = true
    void Promise.resolve().then(() => {
      this.#ringing = false
      this.wakeNow()
    })
  }

  wakeNow(): void {
    for (const wake of [...this.waiters]) if (this.waiters.has(wake)) wake()
  }

  #enqueue(key: Room | 'notifications', event: AgentEvent): void {
    const queue = this.queues.get(key)
    if (queue) queue.push(event)
    else this.queues.set(key, [event])
  }

  #trim(now: number): void {
    const { retainMs, retainEvents } = this.#traits
    const oldestIsStale = (): boolean => (this.#items.get(this.dropped + 1)?.addedAt ?? now) < now - retainMs
    while (this.#items.size > retainEvents || oldestIsStale()) {
      this.roomsWithLosses.add((this.#items.get(++this.dropped) as Item).room.id)
      this.#items.delete(this.dropped)
    }
  }
}
