import type { Database } from './database.ts'
import type { Entry, InboxEvent, NewEntry, Sighting } from './entry.ts'

type Key = [id: string, lane: string, at: number]

const PLACE = 'a row of arrivals'

/** The log of what has arrived: one row for each batch, so that storing is one append. Its ids tell duplicates. */
export class ArrivalLog {
  lastSeq = 0
  #seen = new Set<string>()

  constructor(private readonly database: Database) {}

  /** Reads the log's ids into memory. */
  load(): void {
    this.#seen = new Set()
    for (const { keys } of this.database.all<{ keys: string }>('SELECT keys FROM arrivals')) {
      for (const [id] of this.database.parse<Key[]>(keys, PLACE)) this.#seen.add(id)
    }
    this.lastSeq =
      this.database.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'arrivals'")?.seq ?? 0
  }

  has(id: string): boolean {
    return this.#seen.has(id)
  }

  /** Says whether an id is new, and from then on that it is not. */
  isFirstSight(id: string): boolean {
    return this.#seen.size < this.#seen.add(id).size
  }

  /** Numbers and stores events. */
  append(events: NewEntry[]): Entry[] {
    const first = this.lastSeq + 1
    this.#write(events, JSON.stringify(events.map(({ event }) => event)))
    return events.map(({ id, lane, at, event }, index) => ({
      seq: first + index,
      id,
      lane,
      at,
      event,
      tries: 0,
      crashes: 0,
    }))
  }

  /** Stores ids alone, so that events with these ids are taken for duplicates. */
  remember(sightings: Sighting[]): void {
    this.#write(
      sightings.filter(({ id }) => this.isFirstSight(id)),
      '[]',
    )
  }

  /** The events after `seq`, oldest first, from the newest `batches` if that is given. */
  after(seq: number, batches = -1): Entry[] {
    const sql = 'SELECT last_seq, keys, events FROM arrivals WHERE last_seq > ? ORDER BY last_seq DESC LIMIT ?'
    const rows = this.database.all<{ last_seq: number; keys: string; events: string }>(sql, seq, batches)
    const entries = rows.reverse().flatMap((row) => {
      const keys = this.database.parse<Key[]>(row.keys, PLACE)
      return this.database.parse<InboxEvent[]>(row.events, PLACE).map((event, index) => {
        const [id, lane, at] = keys[index] as Key
        return { seq: row.last_seq - keys.length + 1 + index, id, lane, at, event, tries: 0, crashes: 0 }
      })
    })
    return entries.filter((entry) => entry.seq > seq)
  }

  /** Forgets the batches in which everything is older than its lane's floor, or than `otherwise` in a lane that has none. */
  prune(floors: Record<string, number>, otherwise: number): void {
    const sql = `WITH floors (lane, floor) AS MATERIALIZED (SELECT key, value FROM json_each(?))
      DELETE FROM arrivals WHERE NOT EXISTS (
        SELECT 1 FROM json_each(keys) LEFT JOIN floors ON lane = value ->> 1 WHERE value ->> 2 >= coalesce(floor, ?))`
    if (this.database.run(sql, JSON.stringify(floors), otherwise) > 0) this.load()
  }

  #write(sightings: Sighting[], events: string): void {
    if (sightings.length === 0) return
    const keys = JSON.stringify(sightings.map(({ id, lane, at }): Key => [id, lane, at]))
    this.database.run('INSERT INTO arrivals VALUES (?, ?, ?)', this.lastSeq + sightings.length, keys, events)
    this.lastSeq += sightings.length
  }
}
