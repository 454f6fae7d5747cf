import { SwitchAgentsError } from '../../base/errors.ts'
import { newId } from '../../base/ids.ts'
import { Attempt } from '../../dispatch/attempt.ts'
import { StoredValues } from '../../store/store.ts'
import type { Message } from '../../switch/messages/events.ts'
import { formatLine, type LineType, parseLine } from '../../switch/messages/lines.ts'
import type { Host } from '../host.ts'
import type { Group } from '../members.ts'
import { LineFold } from './line-fold.ts'
import { LineTable } from './line-table.ts'
import { FUTURE_TOLERANCE, isStorable, keyOf, type LineRecord } from './records.ts'
import { ServerTime } from './server-time.ts'

/** A ledger line before its protocol's types are put on it. */
export interface Line {
  readonly id: string
  readonly type: string
  readonly author: string
  readonly at: number
  readonly data: unknown
}

export interface LinesOptions<State> {
  room: string
  tag: string
  types: ReadonlyMap<string, LineType>
  transient: ReadonlySet<string>
  host: string
  group: Group
  snapshot: boolean
  initial(): State
  apply(state: State, line: Line): void
  /** Called with each new line that counts, and with none when the state changed for another reason. */
  changed(line?: Line): void
  /** Called when a line of this agent's has been posted, or has failed for good. */
  posted(): void
}

/** A line that arrives later than this many others may have the whole ledger folded again from disk. */
const RECENT_LINES = 500
const OUTSIDERS_KEPT = 20
const LINES_KEPT_PER_OUTSIDER = 100
const IGNORED_IDS_KEPT = 2_000

/** Decides which lines enter the fold, and writes this agent's own. */
export class Lines<State> {
  readonly fold: LineFold<Line, State>
  readonly table: LineTable
  readonly time: ServerTime
  /** Posts that Switch has yet to acknowledge. */
  readonly unsent = new Set<Promise<void>>()
  ignored = 0
  /** The last line whose post failed for good, and whether `sent` has said so. */
  #failure: { at: number; error: unknown; isReported: boolean } | undefined
  readonly #ignoredIds = new Set<string>()
  /** The newest lines of agents outside the group, in case the roster is about to name them. */
  readonly #outsiders = new Map<string, LineRecord[]>()

  constructor(
    private readonly host: Host<'clock' | 'database' | 'log' | 'name' | 'random' | 'signal'>,
    private readonly options: LinesOptions<State>,
  ) {
    const { room, tag, transient } = options
    this.time = new ServerTime(host.clock, new StoredValues(host.database, JSON.stringify(['time', room, tag])))
    this.table = new LineTable(host.database, room, tag)
    this.fold = new LineFold(this.table, {
      initial: options.initial,
      read: (record) => this.#read(record),
      apply: (state, line) => this.#apply(state, line),
      isTransient: (type) => transient.has(type),
      recent: options.snapshot ? RECENT_LINES : Number.POSITIVE_INFINITY,
      cannotCopy() {
        const fix = 'Keep only plain data, Maps and Sets in it, or leave `snapshot` out.'
        host.log.error({ room }, `The ledger's state cannot be copied, so every line stays in memory. ${fix}`)
      },
    })
  }

  get horizon(): number {
    return this.time.newest + FUTURE_TOLERANCE
  }

  append(type: LineType, data: unknown): Line {
    const { host } = this
    const { tag, types } = this.options
    if (type.tag !== tag || !types.has(type.type)) {
      const reason = `${type.tag} ${type.type} is not a line of this ledger's protocol, ${tag}.`
      throw new SwitchAgentsError('bad_line', reason, `Append one of ${[...types.keys()].join(', ')}.`)
    }
    const at = Math.floor(Math.max(this.time.now(), this.fold.latest + 1))
    const id = newId('evt', at, host.random)
    this.#format([at, host.name, id, type.type, data])
    // The others get the data through JSON, so this member folds the same.
    const record: LineRecord = [at, host.name, id, type.type, JSON.parse(JSON.stringify(data ?? {}))]
    const body = this.#format(record)
    const write = (): LineRecord =>
      host.database.transaction(() => {
        this.#post(body, at)
        this.take(record)
        return record
      })
    return this.#read(Attempt.current(host)?.once(write) ?? write()) as Line
  }

  /** This agent's lines that belong in a checkpoint, in order: those in this document, or else those in none. */
  own(document?: string): LineRecord[] {
    const records = this.table.savedIn(this.host.name, document)
    return records.filter(([at, , , type]) => at <= this.horizon && !this.options.transient.has(type))
  }

  /** A failed post rejects this at least once, and for as long as no checkpoint has carried its line. */
  async sent(): Promise<void> {
    await Promise.all(this.unsent)
    const failure = this.#failure
    if (!failure || (failure.isReported && !this.own().some(([at]) => at <= failure.at))) return
    failure.isReported = true
    throw failure.error
  }

  /** Takes in the room's messages. Says whether any was a line from outside the group. */
  receive(messages: Message[]): boolean {
    const { tag, group } = this.options
    const misdated: LineRecord[] = []
    let sawOutsider = false
    for (const { id, timestamp } of messages) this.time.saw(id, timestamp)
    for (const message of messages) {
      if (!message.text.startsWith(`${tag} `)) continue
      const envelope = parseLine(message)
      if (!envelope || !isStorable(envelope.data)) {
        this.#ignore(message, 'it is not a line')
        continue
      }
      const record: LineRecord = [envelope.at, message.sender.name, envelope.id, envelope.type, envelope.data]
      if (envelope.at > message.timestamp + FUTURE_TOLERANCE) {
        if (message.sender.name === this.host.name && this.fold.has(record)) misdated.push(record)
        this.#ignore(message, 'it is dated in the future')
      } else if (!group.has(message.sender.name)) {
        sawOutsider = true
        this.#setAside(record)
        this.#ignore(message, 'its sender is not in the group')
      } else if (!this.take(record) && !this.#read(record)) {
        this.#ignore(message, 'its type or data is not in the protocol')
      }
    }
    if (misdated.length > 0) this.#redate(misdated)
    return sawOutsider
  }

  take(record: LineRecord): Line | undefined {
    const line = this.fold.add(record)
    if (line) this.options.changed(line)
    return line
  }

  regroup(): void {
    this.fold.reread()
    for (const [author, records] of this.#outsiders) {
      if (!this.options.group.has(author)) continue
      this.#outsiders.delete(author)
      for (const record of records) this.take(record)
    }
    this.options.changed()
  }

  /** This machine's clock was far ahead, so nobody counted these lines. They go out again with the server's time. */
  #redate(misdated: LineRecord[]): void {
    const keys = new Set(misdated.map(keyOf))
    const records = this.table
      .from(Math.min(this.horizon, ...misdated.map(([at]) => at)))
      .filter((record) => record[1] === this.host.name && (record[0] > this.horizon || keys.has(keyOf(record))))
    this.host.log.warn({ lines: records.length }, "this machine's clock is ahead of the server's: lines were redated")
    this.fold.remove(records)
    for (const [, ...rest] of records) {
      const record: LineRecord = [Math.floor(Math.max(this.time.newest, this.fold.latest + 1)), ...rest]
      if (this.#read(record)) this.#post(this.#format(record), record[0])
      this.fold.add(record)
    }
    this.options.changed()
  }

  #format([at, , id, type, data]: LineRecord): string {
    const body = formatLine(this.options.types.get(type) as LineType, { id, at, host: this.options.host, data })
    if (isStorable(data)) return body
    throw new SwitchAgentsError('bad_line', `This ${type} line has data that JSON cannot carry.`, 'Simplify its data.')
  }

  #post(body: string, at: number): void {
    const { clock, log, signal } = this.host
    const from = clock.now()
    const sending: Promise<void> = this.host.rooms
      .post(this.options.room, body)
      .then(
        (messageId) => this.time.posted(messageId, from),
        (error) => {
          this.#failure = { at, error, isReported: false }
          if (!signal.aborted) log.warn({ err: error }, 'a ledger line was not posted; the next checkpoint carries it')
        },
      )
      .finally(() => {
        this.unsent.delete(sending)
        this.options.posted()
      })
    this.unsent.add(sending)
  }

  #read([at, author, id, type, written]: LineRecord): Line | undefined {
    if (!this.options.group.has(author)) return undefined
    try {
      const checked = this.options.types.get(type)?.schema.safeParse(written)
      return checked?.success ? { id, type, author, at, data: checked.data } : undefined
    } catch {
      return undefined
    }
  }

  #apply(state: State, line: Line): void {
    try {
      this.options.apply(state, line)
    } catch (error) {
      if (this.#isNews(line.id)) this.host.log.error({ err: error, line: line.id }, "the ledger's apply threw")
    }
  }

  #setAside(record: LineRecord): void {
    const author = record[1]
    const others = (this.#outsiders.get(author) ?? []).filter((kept) => kept[2] !== record[2])
    this.#outsiders.delete(author)
    this.#outsiders.set(author, [...others, record].slice(-LINES_KEPT_PER_OUTSIDER))
    if (this.#outsiders.size > OUTSIDERS_KEPT) this.#outsiders.delete(this.#outsiders.keys().next().value as string)
  }

  #ignore({ id, sender }: Message, why: string): void {
    if (!this.#isNews(id)) return
    this.ignored++
    this.host.log.debug({ room: this.options.room, message: id, sender: sender.name }, `line ignored: ${why}`)
  }

  /** A message comes live and again from history, and a line is applied again at each refold. */
  #isNews(id: string): boolean {
    if (this.#ignoredIds.has(id)) return false
    if (this.#ignoredIds.size >= IGNORED_IDS_KEPT) this.#ignoredIds.clear()
    this.#ignoredIds.add(id)
    return true
  }
}
