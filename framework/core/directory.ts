import { unlessAborted } from '../base/clock.ts'
import { ConfigError } from '../base/errors.ts'
import { StoredValues } from '../store/store.ts'
import type { HistoryEntry } from '../switch/messages/history.ts'
import type { Needs } from './needs.ts'

/** How far a room's history has been checked: the newest entries of the last read, and the newest one's time. */
export interface Mark {
  ids: string[]
  time: number
}

export interface KnownRoom {
  id: string
  name: string
  archived?: boolean
  /** Where the backlog ends: up to here the agent had not started, or not joined. */
  since?: Mark
  /** Messages from before this time have been dealt with, and their ids may be forgotten. */
  floor?: number
  /** Missing until the room's history has first been read. */
  mark?: Mark
}

// The homeserver's timestamps can be out of order by a moment.
const DISORDER = 10_000

/** Whether a read that includes `entry` has gone back as far as `mark`. */
export function reaches(mark: Mark, entry: HistoryEntry): boolean {
  return mark.ids.includes(entry.id) || entry.timestamp < mark.time - DISORDER
}

export function isBacklog({ since }: KnownRoom, id: string, at: number): boolean {
  return since !== undefined && (at < since.time || (at === since.time && since.ids.includes(id)))
}

/** The rooms that the agent is in, kept on disk so that their names work before it is online. */
export class Directory {
  readonly #rooms: Map<string, KnownRoom>
  readonly #stored: StoredValues
  readonly #departures: StoredValues
  #refreshing: Promise<void> | undefined
  #waiting: (() => void)[] = []

  constructor(
    private readonly needs: Needs<
      'client' | 'connection' | 'database' | 'log' | 'name' | 'serverClock' | 'signal' | 'values'
    >,
    private readonly declared: Record<string, string> = {},
  ) {
    this.#stored = new StoredValues(needs.database, 'rooms')
    this.#departures = new StoredValues(needs.database, 'departures')
    this.#rooms = new Map(this.#stored.entries<KnownRoom>())
  }

  /** True until every room's history has been read once. */
  get isFirstStart(): boolean {
    return !this.needs.values.get('started')
  }

  endFirstStart(): void {
    if (this.isFirstStart) this.needs.values.set('started', true)
  }

  get all(): KnownRoom[] {
    return [...this.#rooms.values()]
  }

  get(id: string): KnownRoom | undefined {
    return this.#rooms.get(id)
  }

  /** When the agent last found itself removed from a room, by the server's clock. */
  leftAt(id: string): number | undefined {
    return this.#departures.get(id)
  }

  /** A declared room goes by its declared name, even if someone has renamed it on the server. */
  nameOf(id: string): string {
    return Object.keys(this.declared).find((name) => this.declared[name] === id) ?? this.#rooms.get(id)?.name ?? id
  }

  /** The id of a room given by name or id, as far as is known now. */
  find(name: string): string | undefined {
    const declared = this.declared[name]
    if (declared && this.#rooms.has(declared)) return declared
    if (this.#rooms.has(name)) return name
    const named = this.all.filter((room) => room.name === name)
    const matches = named.length > 1 ? named.filter(({ archived }) => !archived) : named
    return matches.length === 1 ? matches[0]?.id : undefined
  }

  async resolve(name: string): Promise<string> {
    if (!this.find(name)) {
      await this.needs.connection.whenOnline(this.needs.signal)
      await this.refresh()
    }
    const id = this.find(name)
    if (id) return id
    throw this.unknown(name)
  }

  unknown(name: string): ConfigError {
    const names = this.all.map((room) => room.name)
    if (names.includes(name)) {
      return new ConfigError(
        'ambiguous_room',
        `${this.needs.name} is in several rooms named ${name}.`,
        "Use the room's id.",
      )
    }
    const reason = `${this.needs.name} is in no room named ${name} (it is in: ${names.join(', ') || 'none yet'}).`
    return new ConfigError('unknown_room', reason, "Add it to the room's `agents` and run `switch-agents bootstrap`.")
  }

  refresh(): Promise<void> {
    this.#refreshing ??= this.#load().finally(() => {
      this.#refreshing = undefined
    })
    return this.#refreshing
  }

  save(room: KnownRoom): void {
    this.#stored.set(room.id, room)
    this.#rooms.set(room.id, room)
    this.#wake()
  }

  /** Resolves once the room's history has been read, or with `undefined` if the agent is not in it. */
  async whenMarked(id: string): Promise<KnownRoom | undefined> {
    for (let hasAsked = false; ; hasAsked = true) {
      const room = this.#rooms.get(id)
      if (room?.mark || (!room && hasAsked)) return room
      await unlessAborted(new Promise<void>((wake) => this.#waiting.push(wake)), this.needs.signal)
    }
  }

  async #load(): Promise<void> {
    const askedAt = this.needs.serverClock.now()
    const listed = await this.needs.client.rooms()
    const ids = new Set(listed.map(({ id }) => id))
    this.needs.database.transaction(() => {
      for (const { id, name } of this.all.filter((room) => !ids.has(room.id))) {
        this.needs.log.warn({ room: name }, 'no longer in this room')
        this.#departures.set(id, askedAt)
        this.#stored.delete(id)
        this.#rooms.delete(id)
      }
      for (const room of listed) {
        const known = this.get(room.id)
        if (known?.name !== room.name || known.archived !== room.archived) this.save({ ...known, ...room })
      }
    })
    this.needs.client.operations.keepRooms(ids)
    this.#wake()
  }

  #wake(): void {
    for (const wake of this.#waiting.splice(0)) wake()
  }
}
