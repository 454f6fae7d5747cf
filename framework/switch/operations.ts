import { z } from 'zod'
import { hasCode } from '../base/errors.ts'
import { detect, type ServerInfo } from './detect.ts'
import { McpSession, neverSent } from './mcp.ts'
import type { Http } from './wire/http.ts'
import { parseJson, SwitchError } from './wire/refusals.ts'
import { optional } from './wire/shape.ts'

export interface CallOptions {
  /** The id of the room to act in, for operations that take no room argument. */
  room?: string
  signal?: AbortSignal
  timeout?: number
}

/** The reader's own connection, where it can act in many rooms at once (protocol revision 6 and later). */
export interface Connection {
  id: string
  generation: number | undefined
}

const wrapped = z.object({ result: z.unknown().refine((result) => result !== undefined) })
const listing = z.object({
  operations: z.record(
    z.string(),
    z.object({
      input_schema: optional(
        z.object({ properties: z.record(z.string(), z.unknown()).default({}) }),
        "operations' newer arguments",
      ),
    }),
  ),
})

/** The arguments of each operation that the server lists. */
type Offers = Map<string, string[]>

/**
 * Picks the door for each operation. A stream that claims a room hides it from the reader, so operations in a
 * room go through placements on the reader's own connection, or else through one MCP session a room.
 */
export class Operations {
  #info: Promise<ServerInfo> | undefined
  #offers: Promise<Offers | undefined> | undefined
  readonly #sessions = new Map<string | undefined, McpSession>()
  /** `lost` keeps MCP away between two connections: there, its claim would take the room from the reader. */
  #connection: Connection | 'lost' | undefined
  readonly #placed = new Set<string>()
  #placing: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly http: Http,
    private readonly agentId: () => string,
  ) {}

  /** Asks the server what it is. Servers are upgraded in place, so the reader asks again at each connect. */
  async detect(signal?: AbortSignal): Promise<ServerInfo> {
    const info = await detect(this.http, this.agentId(), signal)
    this.#info = Promise.resolve(info)
    this.#offers = undefined
    return info
  }

  info(): Promise<ServerInfo> {
    this.#info ??= this.detect().catch((error) => {
      this.#info = undefined
      throw neverSent(error)
    })
    return this.#info
  }

  /** Whether the server lists the operation, and the argument if one is given. `undefined` where it lists nothing. */
  async offers(operation: string, argument?: string): Promise<boolean | undefined> {
    this.#offers ??= this.#list().catch((error) => {
      this.#offers = undefined
      throw neverSent(error)
    })
    const offers = await this.#offers
    return offers && (argument ? Boolean(offers.get(operation)?.includes(argument)) : offers.has(operation))
  }

  /** The reader's connection, if rooms are placed on it. It is a new object after each reconnect. */
  get connection(): Connection | 'lost' | undefined {
    return this.#connection
  }

  useConnection(connection: Connection | 'lost' | undefined): void {
    this.#connection = connection
    this.forgetPlacements()
  }

  forgetPlacements(): void {
    this.#placed.clear()
  }

  /** One room that the agent has left would make the server refuse every placement. */
  keepRooms(ids: ReadonlySet<string>): void {
    for (const room of this.#placed) if (!ids.has(room)) this.#placed.delete(room)
    for (const room of this.#sessions.keys()) if (room && !ids.has(room)) this.#sessions.delete(room)
  }

  async call(name: string, args: object, { room, ...options }: CallOptions = {}): Promise<unknown> {
    const { hasOps } = await this.info()
    if (!hasOps || (room && !this.#connection)) return this.mcp(room).call(name, args, options)
    const headers = room ? await this.#place(room) : undefined
    const path = `/agents/${this.agentId()}/ops/${encodeURIComponent(name)}`
    try {
      const { bytes } = await this.http.request('POST', path, { ...options, json: args, headers })
      return this.http.answers.decode(name, wrapped, parseJson(bytes.toString())).result
    } catch (error) {
      const isUnplaced = error instanceof SwitchError && /not connected to a room/i.test(error.reason)
      if (!room || !(isUnplaced || hasCode(error, 'conflict'))) throw error
      this.#placed.delete(room)
      throw notConnected()
    }
  }

  mcp(room?: string): McpSession {
    const session = this.#sessions.get(room) ?? new McpSession(this.http, room)
    this.#sessions.set(room, session)
    return session
  }

  async #list(): Promise<Offers | undefined> {
    if (!(await this.info()).hasOps) return undefined
    const answer = await this.http.json('GET', `/agents/${this.agentId()}/ops`, z.unknown())
    const listed = this.http.answers.tolerate('the list of operations', listing, answer, "operations' newer arguments")
    const operations = Object.entries(listed?.operations ?? {})
    return listed && new Map(operations.map(([name, it]) => [name, Object.keys(it.input_schema?.properties ?? {})]))
  }

  async #place(room: string): Promise<Record<string, string>> {
    if (!this.#placed.has(room)) {
      // Each request replaces the whole set, so they go one at a time.
      const placing = this.#placing.then(() => this.#addPlacement(room))
      this.#placing = placing.catch(() => {})
      await placing
    }
    if (typeof this.#connection !== 'object') throw notConnected()
    return { 'x-switch-connection-id': this.#connection.id, 'x-switch-session-id': sessionOf(room) }
  }

  async #addPlacement(room: string): Promise<void> {
    const connection = this.#connection
    if (typeof connection !== 'object') throw notConnected()
    if (this.#placed.has(room)) return
    const placements = Object.fromEntries([...this.#placed, room].map((id) => [sessionOf(id), id]))
    const json = { connection_id: connection.id, generation: connection.generation, placements }
    try {
      await this.http.request('POST', `/agents/${this.agentId()}/connection/placements`, { json })
    } catch (error) {
      const isLapsed = error instanceof SwitchError && error.code === 'not_found' && !/\broom\b/i.test(error.reason)
      if (isLapsed || hasCode(error, 'conflict')) throw notConnected()
      if (!hasCode(error, 'forbidden', 'not_found') || this.#placed.size === 0) throw neverSent(error)
      // One room that has been deleted, or that the agent has left, gets the whole set refused.
      this.#placed.clear()
      return this.#addPlacement(room)
    }
    if (this.#connection !== connection) throw notConnected()
    this.#placed.add(room)
  }
}

export const sessionOf = (room: string): string => `room-${room}`

function notConnected(): SwitchError {
  return new SwitchError('not_connected', 'The agent has no live connection to Switch.', 'Try again once it is online.')
}
