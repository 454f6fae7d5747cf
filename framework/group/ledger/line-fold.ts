import { isDeepStrictEqual } from 'node:util'
import type { LineTable } from './line-table.ts'
import { compareRecords, keyOf, type LineRecord } from './records.ts'

export interface Folding<Line, State> {
  initial(): State
  /** The line that a record stands for, or undefined if it does not count. */
  read(record: LineRecord): Line | undefined
  apply(state: State, line: Line): void
  isTransient(type: string): boolean
  /** How many of the newest lines stay out of the snapshot. Infinite for a ledger that has none. */
  recent: number
  /** The state does not survive being copied, so every line stays in memory. */
  cannotCopy(): void
}

interface Entry<Line> {
  record: LineRecord
  line: Line
}

/** What is in memory: the fold of the old lines, and the lines since that count, by slot. */
interface Memory<Line, State> {
  snapshot?: { state: State; last: LineRecord }
  entries: Map<string, Entry<Line>>
  last?: LineRecord
}

/** The set of known lines, and its fold. The order in which lines arrive changes nothing. */
export class LineFold<Line, State> {
  /** Unset when a line belongs in the snapshot, so that the disk must be read again. */
  #memory: Memory<Line, State> | undefined
  /** Unset when the fold must start over. */
  #folded: { state: State } | undefined
  #recent: number

  constructor(
    private readonly table: LineTable,
    private readonly folding: Folding<Line, State>,
  ) {
    this.#recent = folding.recent
    this.reread()
  }

  get state(): State {
    if (!this.#folded) {
      const state = this.#startingState()
      for (const [, { line }] of inOrder(this.recall())) this.folding.apply(state, line)
      this.#folded = { state }
    }
    return this.#folded.state
  }

  /** The time of the last line that counts. */
  get latest(): number {
    return this.recall().last?.[0] ?? 0
  }

  /** Gives the line if it is new and counts. A record that does not count is kept: a later version may know its type. */
  add(record: LineRecord): Line | undefined {
    const slot = this.#slotOf(record)
    const isTransient = slot !== keyOf(record)
    const old = this.table.get(slot)
    if (old && compareRecords(record, old) * (isTransient ? -1 : 1) >= 0) return undefined
    const line = this.folding.read(record)
    this.table.set(slot, record)
    if (old && !(isTransient && line) && this.folding.read(old)) this.#forget()
    else if (line) this.#fold(slot, { record, line })
    return line
  }

  has(record: LineRecord): boolean {
    const known = this.table.get(this.#slotOf(record))
    return known !== undefined && compareRecords(known, record) === 0
  }

  remove(records: LineRecord[]): void {
    for (const record of records) this.table.delete(this.#slotOf(record))
    this.reread()
  }

  /** Every line that counts, in order, from disk. */
  *lines(): Generator<Line> {
    for (const [, { line }] of this.#stored()) yield line
  }

  /** Asks again which records count. */
  reread(): void {
    this.#forget()
    this.recall()
  }

  /** After this, `state` needs no disk until another line is added. */
  recall(): Memory<Line, State> {
    if (this.#memory) return this.#memory
    const memory: Memory<Line, State> = { entries: new Map() }
    for (const [slot, entry] of this.#stored()) {
      memory.entries.set(slot, entry)
      memory.last = entry.record
      this.#shed(memory)
    }
    this.#memory = memory
    return memory
  }

  *#stored(): Generator<[slot: string, entry: Entry<Line>]> {
    for (const page of this.table.pages()) {
      for (const [slot, record] of page) {
        const line = this.folding.read(record)
        if (line) yield [slot, { record, line }]
      }
    }
  }

  #fold(slot: string, entry: Entry<Line>): void {
    const memory = this.#memory
    const isBefore = (other?: LineRecord): boolean => other !== undefined && compareRecords(entry.record, other) < 0
    if (!memory || isBefore(memory.snapshot?.last)) {
      this.#forget()
      return
    }
    memory.entries.set(slot, entry)
    if (isBefore(memory.last)) this.#folded = undefined
    else memory.last = entry.record
    if (this.#folded) this.folding.apply(this.#folded.state, entry.line)
    this.#shed(memory)
  }

  /** Folds the older half of the lines in memory into the snapshot. */
  #shed(memory: Memory<Line, State>): void {
    if (memory.entries.size < 2 * this.#recent) return
    const state = memory.snapshot ? memory.snapshot.state : this.folding.initial()
    for (const [slot, { record, line }] of inOrder(memory).slice(0, this.#recent)) {
      this.folding.apply(state, line)
      memory.entries.delete(slot)
      memory.snapshot = { state, last: record }
    }
  }

  #startingState(): State {
    const { snapshot } = this.recall()
    const copy = snapshot && copyOf(snapshot.state)
    if (copy) return copy.state
    if (snapshot) {
      this.folding.cannotCopy()
      this.#recent = Number.POSITIVE_INFINITY
      this.#forget()
    }
    return this.folding.initial()
  }

  #forget(): void {
    this.#memory = undefined
    this.#folded = undefined
  }

  // An author's transient lines of one type share a slot. No agent's name has a colon.
  #slotOf(record: LineRecord): string {
    return this.folding.isTransient(record[3]) ? `${record[1]}:${record[3]}` : keyOf(record)
  }
}

function inOrder<Line>({ entries }: Memory<Line, unknown>): [slot: string, entry: Entry<Line>][] {
  return [...entries].sort(([, a], [, b]) => compareRecords(a.record, b.record))
}

/** A function cannot be cloned, and an instance of a class comes back as a plain object. */
function copyOf<State>(original: State): { state: State } | undefined {
  try {
    const state = structuredClone(original)
    return isDeepStrictEqual(state, original) ? { state } : undefined
  } catch {
    return undefined
  }
}
