import { Alarm } from '../../base/alarm.ts'
import { backoff } from '../../base/clock.ts'
import { messageOf } from '../../base/errors.ts'
import { StoredValues } from '../../store/store.ts'
import type { Message } from '../../switch/messages/events.ts'
import { readBack } from '../../switch/messages/history.ts'
import { SwitchError } from '../../switch/wire/refusals.ts'
import type { Host } from '../host.ts'
import type { Group } from '../members.ts'
import { Checkpoints } from './checkpoints.ts'
import type { Lines } from './lines.ts'

/** Lines often come a few at a time, and a lid may close soon after. */
const SETTLE = 3_000
/** Each checkpoint posts a notice, so after a burst of them the rest are spaced out. */
const BURST = 6
const SPACING = 300_000
/** So many unsaved lines are saved at once, before they scroll out of the room's history. */
const MOST_UNSAVED = 200
const SLOWEST_ROUND = 3_600_000
const LONGEST_RETRY = 60_000
const LANDMARKS = 20

export interface UpkeepOptions {
  room: string
  tag: string
  transient: ReadonlySet<string>
  group: Group
  lines: Lines<unknown>
  /** Runs `work` and reports the changes that it makes together, at its end. */
  inOneChange(work: () => Promise<void>): Promise<void>
  syncedChanged(): void
}

/** Keeps a ledger level with the room's history and checkpoints, and its own checkpoints up to date. */
export class Upkeep {
  synced = false
  readonly checkpoints: Checkpoints
  readonly #alarm: Alarm
  #dueAt = Number.NEGATIVE_INFINITY
  /** When the allowance of checkpoints is whole again. */
  #restedAt = Number.NEGATIVE_INFINITY
  /** Counts the times that lines may have been missed, so that a round begun earlier does not vouch for them. */
  #doubts = 0
  #hasUnsaved = false
  #listedAt = Number.NEGATIVE_INFINITY
  #round: Promise<void> = Promise.resolve()

  constructor(
    private readonly host: Host<'client' | 'clock' | 'connection' | 'database' | 'log' | 'name' | 'random' | 'signal'>,
    private readonly options: UpkeepOptions,
  ) {
    const { room, tag, group, lines } = options
    this.#alarm = new Alarm(host.clock, host.signal)
    this.checkpoints = new Checkpoints(host, room, tag, {
      isMember: (agent) => group.has(agent),
      horizon: () => lines.horizon,
      ownRecords: (document) => lines.own(document),
      setDocument: (document, records) => lines.table.setDocument(document, records),
      take(records) {
        for (const record of records) lines.take(record)
      },
    })
  }

  /** Asks for a round shortly. */
  soon(delay = SETTLE): void {
    this.#dueAt = Math.min(this.#dueAt, this.host.clock.monotonic() + delay)
    this.#alarm.ring()
  }

  appended(type: string): void {
    if (!this.options.transient.has(type)) this.#hasUnsaved = true
  }

  /** Says whether any of the messages tells of another member's checkpoint, which the next round then loads. */
  notice(messages: Message[]): boolean {
    const isOther = (agent: string): boolean => agent !== this.host.name && this.options.group.has(agent)
    const isNews = messages.some(({ sender, text }) => isOther(sender.name) && this.checkpoints.isNotice(text))
    if (isNews) this.checkpoints.doubt()
    return isNews
  }

  /** Says that lines may have been missed. */
  doubt(): void {
    this.checkpoints.doubt()
    this.#doubts++
    this.#setSynced(false)
    this.soon(0)
  }

  async sync(): Promise<void> {
    if (!this.host.connection.online) {
      throw new SwitchError('not_connected', 'The ledger cannot be read while offline.', 'Try again once it is synced.')
    }
    if (!this.synced || !(await this.#readHistory())) await this.#inTurn(() => this.#catchUp())
  }

  async run(): Promise<void> {
    const { clock, log, random, signal } = this.host
    for (let failures = 0; !signal.aborted; ) {
      const wait = this.host.connection.online ? this.#dueAt - clock.monotonic() : SLOWEST_ROUND
      if (wait > 0) {
        await this.#alarm.sleep(wait)
        continue
      }
      this.#dueAt = clock.monotonic() + SLOWEST_ROUND
      try {
        await this.#inTurn(() => this.#catchUp())
        await this.#inTurn(() => this.#saveWhenAllowed())
        failures = 0
      } catch (error) {
        if (signal.aborted) return
        const isRoutine = failures > 0 || (error instanceof SwitchError && error.transient)
        log[isRoutine ? 'debug' : 'warn']({ room: this.options.room }, `the ledger is behind: ${messageOf(error)}`)
        this.soon(backoff(failures++, random, LONGEST_RETRY))
      }
    }
  }

  /** Saves what is unsaved, whatever the allowance. */
  async finish(): Promise<void> {
    if (!this.#hasUnsaved || !this.host.connection.online) return
    await Promise.all(this.options.lines.unsent)
    await this.#inTurn(async () => {
      this.checkpoints.doubt()
      await this.#catchUp()
      await this.checkpoints.save()
    })
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    this.#round = this.#round.then(work, work)
    return this.#round
  }

  // History comes first: a line that is out of its reach by then is in a checkpoint by the time those are listed.
  async #catchUp(): Promise<void> {
    const doubts = this.#doubts
    if (!this.synced) await this.options.group.refresh()
    await this.#readHistory()
    const now = this.host.clock.monotonic()
    if (now - this.#listedAt >= SLOWEST_ROUND / 2) {
      this.#listedAt = now
      this.checkpoints.doubt()
    }
    const load = (): Promise<void> => this.checkpoints.load()
    await (this.synced ? load() : this.options.inOneChange(load))
    if (doubts === this.#doubts) this.#setSynced(true)
  }

  /** Says whether the read reached back to the one before. */
  async #readHistory(): Promise<boolean> {
    const { client, database } = this.host
    const { room, tag, group, lines } = this.options
    const stored = new StoredValues(this.host.database, JSON.stringify(['history', room, tag]))
    const known = new Set(stored.get<string[]>('landmarks'))
    const roomId = await this.host.rooms.idOf(room)
    const { entries, reached } = await readBack(
      (window) => client.history(roomId, window),
      ({ id }) => known.has(id),
    )
    if (!reached) this.checkpoints.doubt()
    if (this.notice(entries.filter(({ id }) => !known.has(id)))) this.soon()
    const landmarks = entries.filter(({ inWindow }) => inWindow).slice(-LANDMARKS)
    const receive = (): boolean => {
      if (landmarks.some(({ id }) => !known.has(id)))
        stored.set(
          'landmarks',
          landmarks.map(({ id }) => id),
        )
      return lines.receive(entries)
    }
    if (database.transaction(receive, { flush: false })) await group.refresh()
    return reached
  }

  async #saveWhenAllowed(): Promise<void> {
    const unsaved = this.options.lines.own().length
    this.#hasUnsaved = unsaved > 0 || this.options.lines.unsent.size > 0
    if (unsaved === 0) return
    const now = this.host.clock.monotonic()
    const wait = this.#restedAt - (BURST - 1) * SPACING - now
    if (wait > 0 && unsaved < MOST_UNSAVED) return this.soon(wait)
    await this.checkpoints.save()
    if (wait <= 0) this.#restedAt = Math.max(this.#restedAt, now) + SPACING
  }

  #setSynced(synced: boolean): void {
    if (synced === this.synced) return
    this.synced = synced
    this.options.syncedChanged()
  }
}
