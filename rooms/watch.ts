// Reads a room through its history, so no event of a running agent is consumed.
import { z } from 'zod'
import type { SwitchClient } from '../framework/switch/client.ts'
import { historySchema, toPage } from '../framework/switch/messages/history.ts'

export interface Line {
  /** 0.19's history route gives no ids or threads. */
  id?: string
  thread?: string
  timestamp: number
  sender: { id: string; name: string }
  text: string
}

/** The newest `limit` lines, oldest first. */
export type ReadRoom = (limit: number) => Promise<Line[]>

const flatHistory = z.object({
  events: z.array(
    z.object({
      sender: z.string(),
      sender_name: z.string().nullish(),
      body: z.string().nullish(),
      timestamp: z.number(),
    }),
  ),
})

/** Picks the way that leaves the agent's own session alone. 0.9 has none, which `sharesSession` reports. */
export async function roomReader(
  client: SwitchClient,
  room: string,
): Promise<{ read: ReadRoom; sharesSession: boolean }> {
  const { version, hasOps } = await client.operations.info()
  // From 0.26, `read_context` takes the room as an argument.
  const takesRoom = version !== undefined && !/^0\.(1?\d|2[0-5])\./.test(version)
  const read: ReadRoom = async (limit) => {
    if (hasOps && !takesRoom) {
      const { events } = await client.http.json('GET', `${client.path}/rooms/${room}/history`, flatHistory, {
        query: { limit },
      })
      return events.map(({ sender, sender_name, body, timestamp }) => ({
        timestamp: timestamp ?? 0,
        sender: { id: sender, name: sender_name ?? sender },
        text: body ?? '',
      }))
    }
    const page = takesRoom
      ? toPage(await client.callFor(historySchema, 'read_context', { limit, room_id: room }))
      : await client.history(room, { limit })
    return page.entries
      .filter(({ kind }) => kind === 'message')
      .map(({ id, thread, timestamp, sender, text }) => ({
        id,
        thread,
        timestamp,
        sender: { id: sender.id, name: sender.name },
        text,
      }))
  }
  return { read, sharesSession: !hasOps }
}

const PAGE = 100
const LARGEST_PAGE = 1_000

/** Gives each line once. */
export class Follower {
  #seen: Set<string> | undefined
  #oldest = 0

  constructor(private readonly read: ReadRoom) {}

  /** The lines since the last call, or at first, the last `backlog`. `gap` says that some may have been passed over. */
  async next(backlog: number): Promise<{ lines: Line[]; gap: boolean }> {
    const seen = this.#seen
    const isKnown = (line: Line): boolean => seen?.has(keyOf(line)) ?? true
    let page = await this.read(seen ? PAGE : Math.max(PAGE, backlog))
    const hasOutrun = (): boolean => Boolean(seen?.size) && !page.some(isKnown)
    if (hasOutrun() || (seen?.size === 0 && page.length > 0)) page = await this.read(LARGEST_PAGE)
    // An old message comes back into the page when someone replies to it.
    const fresh = page.filter((line) => !isKnown(line) && line.timestamp >= this.#oldest)
    const result = {
      lines: seen ? fresh : page.slice(Math.max(0, page.length - backlog)),
      gap: page.length > 0 && hasOutrun(),
    }
    if (!seen) this.#oldest = page.at(-1)?.timestamp ?? 0
    this.#seen = new Set([...page.map(keyOf), ...(seen ?? [])].slice(0, 10 * LARGEST_PAGE))
    return result
  }
}

function keyOf({ id, timestamp, sender, text }: Line): string {
  return id ?? `${timestamp} ${sender.id} ${text}`
}
