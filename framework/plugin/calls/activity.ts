import { messageOf } from '../../base/errors.ts'
import { newId } from '../../base/ids.ts'
import type { Needs } from '../../core/needs.ts'
import { Attempt } from '../../dispatch/attempt.ts'
import { persist } from '../../dispatch/conversation/persist.ts'
import type { Outcome } from '../../dispatch/delivery.ts'
import { defusePings } from '../../send/pings.ts'
import type { Entry } from '../../store/entry.ts'
import type { Inbox } from '../../store/inbox-table.ts'
import { StoredValues } from '../../store/store.ts'
import { type LineStatus, reportActivity, type Turn, type TurnLine } from '../../switch/activity.ts'

const STATUS_OF = { done: 'completed', cancelled: 'interrupted', dead: 'error' } as const

/** Stored until Switch has been told of the end, since it would show the card as running for ever. */
interface CardRecord {
  seq: number
  turn: Turn
  /** The lines that Switch may be showing as under way. */
  open: TurnLine[]
  outcome?: Outcome
}

interface Card extends CardRecord {
  /** Settles after the reports so far, which go in order, and says whether people see the card. */
  reported: Promise<boolean>
}

/** One activity card for each event and room, from the first `room.working` to the end of the event's life. */
export class ActivityCards {
  /** By the event's number. */
  readonly #cards = new Map<number, Card[]>()
  readonly #stored: StoredValues
  #hasWarned = false

  constructor(
    private readonly needs: Needs<'client' | 'clock' | 'connection' | 'database' | 'log' | 'random' | 'signal'>,
    private readonly inbox: Inbox,
  ) {
    this.#stored = new StoredValues(needs.database, 'activity')
  }

  /** Takes over the last process's cards. One whose event will run again goes on, and the others are ended. */
  resume(): void {
    for (const [, record] of this.#stored.entries<CardRecord>()) {
      const card = this.#add({ ...record, reported: Promise.resolve(true) })
      const status = this.inbox.find(card.seq)?.status
      if (status !== 'pending') this.ended(card, card.outcome ?? (status ? 'dead' : 'done'))
      else for (const line of card.open) this.#endLine(card, line, 'failed')
    }
  }

  /** `instead` is called if people will see no card. Neither waits for Switch, so `work` starts at once. */
  async show<T>(
    entry: Entry,
    room: string,
    label: string | undefined,
    work: () => T | Promise<T>,
    instead: () => void,
  ): Promise<T> {
    const card = this.#cards.get(entry.seq)?.find(({ turn }) => turn.room === room) ?? this.#open(entry, room)
    void card.reported.then((isShown) => isShown || instead())
    if (!label) return work()
    const line = { id: this.#newId('line'), title: defusePings(label) }
    this.#queue(card, () => {
      card.open = [...card.open, line]
      this.#save(card)
      return this.#report(card, { ...line, status: 'in-progress' })
    })
    let status: LineStatus = 'failed'
    try {
      const result = await work()
      status = 'completed'
      return result
    } finally {
      this.#endLine(card, line, status)
    }
  }

  ended({ seq }: Pick<Entry, 'seq'>, outcome: Outcome): void {
    for (const card of this.#cards.get(seq) ?? []) {
      card.outcome = outcome
      if (this.#stored.get(card.turn.id)) this.#save(card)
      this.#queue(card, async () => {
        for (const line of card.open.splice(0)) await this.#report(card, { ...line, status: 'failed' })
        await this.#report(card, { status: STATUS_OF[outcome] })
        this.#stored.delete(card.turn.id)
      })
    }
    this.#cards.delete(seq)
  }

  #open({ seq, event }: Entry, room: string): Card {
    const { client, signal } = this.needs
    const asking = event.kind === 'message' && event.room === room ? event.message : undefined
    const turn = { id: this.#newId('turn'), room, thread: asking?.thread, message: asking?.id }
    const open = async (): Promise<boolean> => {
      const isDrawn = await persist(this.needs, signal, () => client.cards.shownIn(room)).catch(() => false)
      if (!isDrawn || card.outcome) return false
      this.#save(card)
      if (await this.#report(card, { status: 'running' })) return true
      this.#stored.delete(turn.id)
      return false
    }
    const card: Card = this.#add({ seq, turn, open: [], reported: Attempt.outside(open).catch(() => false) })
    return card
  }

  #add(card: Card): Card {
    this.#cards.set(card.seq, [...(this.#cards.get(card.seq) ?? []), card])
    return card
  }

  #endLine(card: Card, line: TurnLine, status: LineStatus): void {
    this.#queue(card, async () => {
      if (!card.open.includes(line)) return
      await this.#report(card, { ...line, status })
      card.open = card.open.filter((other) => other !== line)
      this.#save(card)
    })
  }

  #queue(card: Card, task: () => Promise<unknown>): void {
    const next = async (isShown: boolean): Promise<boolean> => {
      if (isShown && !this.needs.signal.aborted) await task()
      return isShown
    }
    // Only a stop or a failing disk gets here, and the next start has the record.
    card.reported = Attempt.outside(() => card.reported.then(next)).catch(() => false)
  }

  /** Waits out an outage, and says whether Switch took the report. */
  async #report({ turn }: Card, row: Parameters<typeof reportActivity>[3]): Promise<boolean> {
    const { client, clock, log, signal } = this.needs
    const at = clock.now()
    try {
      await persist(this.needs, signal, () => reportActivity(client.http, turn, at, row))
      return true
    } catch (error) {
      signal.throwIfAborted()
      if (!this.#hasWarned) log.warn(`an activity card is missing or out of date: ${messageOf(error)}`)
      this.#hasWarned = true
      return false
    }
  }

  #save({ seq, turn, open, outcome }: Card): void {
    this.#stored.set(turn.id, { seq, turn, open, outcome } satisfies CardRecord)
  }

  #newId(prefix: string): string {
    return newId(prefix, this.needs.clock.now(), this.needs.random)
  }
}
