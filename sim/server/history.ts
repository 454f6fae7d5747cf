import type { Entry, Room } from './model.ts'
import { LONGEST_BACKDATE_MS } from './posting.ts'
import { Invalid } from './wire.ts'
import type { World } from './world.ts'

export interface Window {
  limit: number
  since?: string | null
  before?: string | null
}

interface Thread {
  root: Entry
  replies: Entry[]
  latest: number
}

const ISO_TIME = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?$/

function parseTime(text: string | null | undefined, fallback: number): number {
  if (!text) return fallback
  const match = ISO_TIME.exec(text)
  const ms = match ? Date.parse(match[1] || text.length === 10 ? text : `${text}Z`) : Number.NaN
  if (Number.isNaN(ms)) throw new Invalid(`Invalid isoformat string: '${text}'`)
  return ms
}

export function parseWindow({ limit, since, before }: Window): { limit: number; since: number; before: number } {
  return { limit, since: parseTime(since, 0), before: parseTime(before, Number.POSITIVE_INFINITY) }
}

/** 0.9 fetches one page of the newest items, five times the limit long, and only then applies the bounds. */
function newestPage({ log }: Room, window: Window): Entry[] {
  const { limit, since, before } = parseWindow(window)
  const oldest = Math.max(0, log.length - Math.min(limit * 5, 1_000))
  const found: Entry[] = []
  for (let at = log.length - 1; at >= oldest && found.length < limit; at--) {
    const entry = log[at] as Entry
    if (entry.timestamp + LONGEST_BACKDATE_MS < since) break
    if (entry.kind === 'message' && entry.body && entry.timestamp >= since && entry.timestamp < before)
      found.push(entry)
  }
  return found
}

function countLoggedBefore(log: Entry[], time: number): number {
  let [low, high] = [0, log.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if ((log[middle] as Entry).loggedAt < time) low = middle + 1
    else high = middle
  }
  return low
}

/** Later releases seek to `before` and read back through at most 2,000 items, stopping at the first before `since`. */
function pageBack(world: World, { log }: Room, window: Window): { found: Entry[]; truncated: boolean } {
  const { limit, since, before } = parseWindow(window)
  const found: Entry[] = []
  let read = 0
  for (let at = countLoggedBefore(log, before + LONGEST_BACKDATE_MS) - 1; at >= 0; at--) {
    const entry = log[at] as Entry
    if (entry.timestamp >= before) continue
    if (found.length >= limit || ++read > 2_000) return { found, truncated: true }
    if (entry.timestamp < since) break
    const shown = entry.kind === 'command' ? !world.traits.homeserver : entry.kind !== 'hidden' && entry.body !== ''
    if (shown) found.push(entry)
  }
  return { found, truncated: false }
}

/** Threads go by their latest timestamp; replies keep the room's order. */
function intoThreads(room: Room, newestFirst: Entry[]): Thread[] {
  const threads = new Map<string, Thread>()
  for (const entry of newestFirst) {
    const rootId = entry.thread ?? entry.id
    const thread = threads.get(rootId) ?? { root: room.entries.get(rootId) ?? entry, replies: [], latest: 0 }
    threads.set(rootId, thread)
    if (entry.thread) thread.replies.push(entry)
    thread.latest = Math.max(thread.latest, entry.timestamp)
  }
  for (const thread of threads.values()) thread.replies.reverse()
  return [...threads.values()].sort((a, b) => a.latest - b.latest)
}

export function readContext(world: World, room: Room, window: Window): object {
  const isOld = world.dialect === '0.9'
  const view = ({ id, kind, from, body, timestamp, attachments }: Entry): object => ({
    id,
    kind: isOld ? undefined : kind === 'room_join' ? kind : 'message',
    sender: from.sender,
    sender_name: from.name,
    body: kind === 'command' ? null : body,
    timestamp,
    attachments: attachments.slice(0, 1),
  })
  const { found, truncated } = isOld
    ? { found: newestPage(room, window), truncated: false }
    : pageBack(world, room, window)
  const threads = intoThreads(room, found).map(({ root, replies }) => ({
    root: view(root),
    replies: replies.map(view),
  }))
  if (isOld) return threads
  const oldest = found.length > 0 ? Math.min(...found.map((entry) => entry.timestamp)) : null
  return { threads, truncated, oldest_timestamp: oldest }
}

/** The `/history` route: flat, without ids, and always empty on 0.9. */
export function flatHistory(world: World, room: Room, window: Window): object {
  if (world.dialect === '0.9') return { events: [], has_more: window.limit <= 0 }
  const { found, truncated } = pageBack(world, room, window)
  const events = intoThreads(room, found)
    .flatMap(({ root, replies }) => [root, ...replies])
    .filter((entry) => entry.kind !== 'command')
    .map(({ from, body, timestamp }) => ({ sender: from.sender, sender_name: from.name, body, timestamp }))
  return { events: events.sort((a, b) => a.timestamp - b.timestamp), has_more: truncated }
}
