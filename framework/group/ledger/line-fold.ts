import type { Store } from '../../store/store.ts'
import { compareRecords, keyOf, type LineRecord } from './records.ts'

export interface Folding<Line, State> {
  initial(): State
  /** The line that a record stands for, or undefined if it does not count. */
  read(record: LineRecord): Line | undefined
  apply(state: State, line: Line): void
  isTransient(type: string): boolean
}

interface Entry<Line> {
  record: LineRecord
  line: Line | undefined
}

/** The set of known lines, on disk and in memory, and its fold. The order in which lines arrive changes nothing. */
export class LineFold<Line, State> {
  readonly #entries = new Map<string, Entry<Line>>()
  /** Unset when the fold must start over. */
  #folded: { state: State } | undefined
  #last: LineRecord | undefined

  constructor(
    private readonly store: Store,
    private readonly folding: Folding<Line, State>,
  ) {
    for (const [slot, record] of store.entries<LineRecord>()) this.#entries.set(slot, { record, line: undefined })
    this.reread()
  }

  get state(): State {
    if (!this.#folded) {
      const state = this.folding.initial()
      const entries = [...this.#entries.values()].sort((a, b) => compareRecords(a.record, b.record))
      for (const { line } of entries) if (line) this.folding.apply(state, line)
      this.#folded = { state }
    }
    return this.#folded.state
  }

  /** The time of the last line that counts. */
  get latest(): number {
    return this.#last?.[0] ?? 0
  }

  /** Gives the line if it is new and counts. A record that does not count is kept: a later version may know its type. */
  add(record: LineRecord): Line | undefined {
    const slot = this.#slotOf(record)
    const isTransient = slot !== keyOf(record)
    const old = this.#entries.get(slot)
    if (old && compareRecords(record, old.record) * (isTransient ? -1 : 1) >= 0) return undefined
    const line = this.folding.read(record)
    this.store.set(slot, record)
    this.#entries.set(slot, { record, line })
    if (old?.line && !(isTransient && line)) this.#startOver()
    else if (line && this.#last && compareRecords(record, this.#last) < 0) this.#folded = undefined
    else if (line) {
      this.#last = record
      if (this.#folded) this.folding.apply(this.#folded.state, line)
    }
    return line
  }

  has(record: LineRecord): boolean {
    const entry = this.#entries.get(this.#slotOf(record))
    return entry !== undefined && compareRecords(entry.record, record) === 0
  }

  remove(records: LineRecord[]): void {
    for (const record of records) {
      this.store.delete(this.#slotOf(record))
      this.#entries.delete(this.#slotOf(record))
    }
    this.#startOver()
  }

  /** One author's records, in order. */
  by(author: string): LineRecord[] {
    const records: LineRecord[] = []
    for (const { record } of this.#entries.values()) if (record[1] === author) records.push(record)
    return records.sort(compareRecords)
  }

  /** Asks again which records count. */
  reread(): void {
    for (const entry of this.#entries.values()) entry.line = this.folding.read(entry.record)
    this.#startOver()
  }

  #startOver(): void {
    this.#folded = undefined
    this.#last = undefined
    for (const { record, line } of this.#entries.values()) {
      if (line && (!this.#last || compareRecords(record, this.#last) > 0)) this.#last = record
    }
  }

  // An author's transient lines of one type share a slot. No agent's name has a colon.
  #slotOf(record: LineRecord): string {
    return this.folding.isTransient(record[3]) ? `${record[1]}:${record[3]}` : keyOf(record)
  }
}
