import { SwitchAgentsError } from '../../base/errors.ts'
import { newId } from '../../base/ids.ts'
import { Attempt } from '../../dispatch/attempt.ts'
import { StoredValues } from '../../store/store.ts'
import type { Message } from '../../switch/messages/events.ts'
import { formatLine, type LineType, parseLine } from '../../switch/messages/lines.ts'
import type { Host } from '../host.ts'
import type { Group } from '../members.ts'
import { LineFold } from './line-fold.ts'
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
  initial(): State
  apply(state: State, line: Line): void
  /** Called with each new line that counts, and with none when the state changed for another reason. */
  changed(line?: Line): void
  /** Called when a line of this agent's has been posted, or has failed for good. */
  posted(): void
}

const OUTSIDERS_KEPT = 20
const LINES_KEPT_PER_OUTSIDER = 100
const IGNORED_IDS_KEPT = 2_000

/** Decides which lines enter the fold, and writes this agent's own. */
export class Lines<State> {
  readonly fold: LineFold<Line, State>
  readonly time: ServerTime
  /** Posts that Switch has yet to acknowledge. */
  readonly unsent = new Set<Promise<void>>()
  ignored = 0
  readonly #ignoredIds = new Set<string>()
  /** The newest lines of agents outside the group, in case the roster is about to name them. */
  readonly #outsiders = new Map<string, LineRecord[]>()

  constructor(
    private readonly host: Host<'clock' | 'database' | 'log' | 'name' | 'random' | 'signal'>,
    private readonly options: LinesOptions<State>,
  ) {
    const { room, tag, transient } = options
    this.time = new ServerTime(host.clock, new StoredValues(host.database, JSON.stringify(['time', room, tag])))
    this.fold = new LineFold(new StoredValues(host.database, JSON.stringify(['lines', room, tag])), {
      initial: options.initial,
      read: (record) => this.#read(record),
      apply: (state, line) => this.#apply(state, line),
      isTransient: (type) => transient.has(type),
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
        this.#post(body)
        this.take(record)
        return record
      })
    return this.#read(Attempt.current(host)?.once(write) ?? write()) as Line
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
    const records = this.fold.by(this.host.name).filter((own) => own[0] > this.horizon || keys.has(keyOf(own)))
    this.host.log.warn({ lines: records.length }, "this machine's clock is ahead of the server's: lines were redated")
    this.fold.remove(records)
    for (const [, ...rest] of records) {
      const record: LineRecord = [Math.floor(Math.max(this.time.newest, this.fold.latest + 1)), ...rest]
      if (this.#read(record)) this.#post(this.#format(record))
      this.fold.add(record)
    }
    this.options.changed()
  }

  #format([at, , id, type, data]: LineRecord): string {
    const body = formatLine(this.options.types.get(type) as LineType, { id, at, host: this.options.host, data })
    if (isStorable(data)) return body
    throw new SwitchAgentsError('bad_line', `This ${type} line has data that JSON cannot carry.`, 'Simplify its data.')
  }

  #post(body: string): void {
    const { clock, log, signal } = this.host
    const from = clock.now()
    const sending: Promise<void> = this.host.rooms
      .post(this.options.room, body)
      .then(
        (messageId) => this.time.posted(messageId, from),
        (error) => {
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
