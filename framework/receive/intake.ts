import { newId } from '../base/ids.ts'
import { Listeners } from '../base/listeners.ts'
import type { Directory } from '../core/directory.ts'
import type { Needs } from '../core/needs.ts'
import { type Entry, laneOf, type MessageEvent, type NewEntry } from '../store/entry.ts'
import type { Inbox } from '../store/inbox-table.ts'
import type { Message, SwitchEvent } from '../switch/messages/events.ts'
import type { Addressing } from './addressing.ts'

/** The way into the inbox, for live and recovered events alike: drops duplicates, stores, then tells the dispatcher. */
export class Intake {
  /** Called inside the transaction that stores them, with one room's new messages. */
  readonly messages: Listeners<[room: string, messages: Message[]]>
  readonly joins: Listeners<[room: string]>

  constructor(
    private readonly needs: Needs<'counters' | 'database' | 'fail' | 'log' | 'random' | 'serverClock'>,
    private readonly inbox: Inbox,
    private readonly directory: Directory,
    private readonly addressing: Addressing,
    private readonly dispatch: (entries: Entry[]) => void,
  ) {
    this.messages = new Listeners(needs.fail)
    this.joins = new Listeners(needs.fail)
  }

  /** `alongside` commits with the events. */
  live(events: SwitchEvent[], alongside: () => void): void {
    this.#store(() => {
      alongside()
      const arrivals: NewEntry[] = []
      for (const event of events) {
        if (event.kind === 'message') {
          const [at, floor] = [event.message.timestamp, this.directory.get(event.room)?.floor ?? 0]
          if (at < floor && !this.needs.serverClock.wasSetBack(floor, at)) continue
          this.addressing.observe(event)
          if (event.message.attachments.length > 1) this.#noteFiles(event.room, event.message)
        }
        // These carry no time, so only this can tell that they are backlog.
        const mayBeBacklog = event.kind === 'task' || (event.kind === 'control' && !event.id)
        if (mayBeBacklog && this.directory.isFirstStart) continue
        arrivals.push(this.#toEntry(event))
      }
      const added = this.inbox.add(arrivals)
      return added.length === arrivals.length ? added : [...added, ...this.#confirmMentions(arrivals)]
    })
  }

  /** Those of a room's history that have not been through here. */
  unseen<M extends Message>(messages: M[]): M[] {
    const { arrivals } = this.inbox
    return messages.filter(
      ({ id, attachments }) => !arrivals.has(id) && !attachments.some(({ ref }) => arrivals.has(`file:${ref}`)),
    )
  }

  /** Takes in messages that only history had. `alongside` commits with them. */
  async recover(room: string, messages: Message[], alongside: () => void): Promise<void> {
    const judge = await this.addressing.judge(room, messages)
    this.#store(() => {
      alongside()
      const toEvent = (message: Message): MessageEvent => {
        const direct = this.addressing.isDirect(room, message) || undefined
        return { kind: 'message', room, message, addressed: judge(message) === 'mention', direct, recovered: true }
      }
      for (const message of messages) if (message.attachments.length > 1) this.#noteFiles(room, message)
      const added = this.inbox.add(messages.map((message) => this.#toEntry(toEvent(message))))
      const unaddressed = added.filter(({ event }) => event.kind === 'message' && !event.addressed)
      this.inbox.arrivals.remember(unaddressed.map((entry) => ({ ...entry, id: `unaddressed:${entry.id}` })))
      const doubtful = added.filter(({ event }) => event.kind === 'message' && judge(event.message) === 'unconfirmed')
      for (const { id } of this.inbox.add(doubtful.map(mentionOf), 'unconfirmed')) {
        const fields = { room: this.directory.nameOf(room), event: id }
        this.needs.log.warn(fields, 'recovered a mention from a sender not known to be allowed; held for replay')
      }
      this.needs.counters.recovered += added.length
      return added
    })
  }

  #store(work: () => Entry[]): void {
    const storeAndAnnounce = (): Entry[] => {
      const entries = work()
      if (this.messages.size + this.joins.size > 0) this.#announce(entries)
      return entries
    }
    // The reader flushes before it confirms a position. What history gave, history can give again.
    const added = this.needs.database.transaction(storeAndAnnounce, { flush: false })
    this.needs.counters.received += added.length
    this.dispatch(added)
  }

  #announce(entries: Entry[]): void {
    const byRoom = new Map<string, Message[]>()
    for (const { event, lane } of entries) {
      if (event.kind === 'join') this.joins.emit(lane)
      if (event.kind !== 'message') continue
      const messages = byRoom.get(lane) ?? []
      messages.push(event.message)
      byRoom.set(lane, messages)
    }
    for (const [room, messages] of byRoom) this.messages.emit(room, messages)
  }

  #toEntry(event: SwitchEvent): NewEntry {
    const lane = laneOf(event)
    if (event.kind === 'message') return { id: event.message.id, lane, at: event.message.timestamp, event }
    if (event.kind === 'join') {
      return { id: `join:${lane}:${event.sender.id}:${event.timestamp}`, lane, at: event.timestamp, event }
    }
    const at = this.needs.serverClock.now()
    if (event.kind === 'control' && event.id) return { id: `control:${event.id}`, lane, at, event }
    return { id: newId(event.kind, at, this.needs.random), lane, at, event }
  }

  /** History got there before the event did, and could not tell that the message was addressed. */
  #confirmMentions(arrivals: NewEntry[]): Entry[] {
    const wasMisjudged = ({ id, event }: NewEntry): boolean =>
      event.kind === 'message' && event.addressed && this.inbox.arrivals.has(`unaddressed:${id}`)
    const mentions = arrivals.filter(wasMisjudged).map(mentionOf)
    if (mentions.length === 0) return []
    const held = this.inbox.held('unconfirmed').filter((entry) => mentions.some(({ id }) => id === entry.id))
    return [...this.inbox.requeue(held), ...this.inbox.add(mentions)]
  }

  /** Several files come as one event, but as one entry each in history. */
  #noteFiles(lane: string, message: Message): void {
    this.inbox.arrivals.remember(
      message.attachments.map(({ ref }) => ({ id: `file:${ref}`, lane, at: message.timestamp })),
    )
  }
}

function mentionOf({ id, lane, at, event }: NewEntry): NewEntry {
  return { id: `${id}#mention`, lane, at, event: { ...(event as MessageEvent), addressed: true, mentionOnly: true } }
}
