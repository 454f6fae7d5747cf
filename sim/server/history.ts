import type { Entry, Room } from './model.ts'
import { LONGEST_BACKDATE_MS } from './posting.ts'
import { Invalid } from './wire.ts'
import type { SwitchWorld } from './world.ts'

export interface Window {
  limit: number
  since?: string | null
  before?: string | null
}

interface Page {
  /** Newest first. */
  found: Entry[]
  truncated: boolean
}

interface Thread {
  id: string
  /** Unset if it has been deleted. */
  root: Entry | undefined
  replies: Entry[]
  latest: number
}

const LARGEST_PAGE = 500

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

/** 0.19 seeks to `before` and reads back through at most 2,000 items, stopping at the first before `since`. */
function pageBack({ log }: Room, window: Window): Page {
  const { limit, since, before } = parseWindow(window)
  const found: Entry[] = []
  let read = 0
  for (let at = countLoggedBefore(log, before + LONGEST_BACKDATE_MS) - 1; at >= 0; at--) {
    const entry = log[at] as Entry
    if (entry.timestamp >= before) continue
    if (found.length >= limit || ++read > 2_000) return { found, truncated: true }
    if (entry.timestamp < since) break
    if (entry.kind !== 'command' && entry.kind !== 'hidden' && entry.body !== '') found.push(entry)
  }
  return { found, truncated: false }
}

/** Without a homeserver, `truncated` is exact. Each file counts towards the limit, though a post's files are one entry. */
function storedPage({ log }: Room, window: Window): Page {
  const { limit, since, before } = parseWindow(window)
  const most = Math.max(1, Math.min(limit, LARGEST_PAGE))
  const rows: Entry[] = []
  for (let at = countLoggedBefore(log, before) - 1; at >= 0 && rows.length <= most; at--) {
    const entry = log[at] as Entry
    if (entry.timestamp < since) break
    if (entry.kind !== 'hidden') rows.push(entry)
  }
  const page = rows.slice(0, most)
  const oldestWhole = page.findLastIndex((entry) => !entry.isExtraFile)
  return { found: page.filter((entry, at) => !entry.isExtraFile || at > oldestWhole), truncated: rows.length > most }
}

function pageOf({ traits }: SwitchWorld, room: Room, window: Window): Page {
  if (!traits.connections) return { found: newestPage(room, window), truncated: false }
  return traits.homeserver ? pageBack(room, window) : storedPage(room, window)
}

function elided(id: string): object {
  return { id, kind: 'message', sender: null, sender_name: null, body: null, timestamp: null, elided: true }
}

/** Threads go by their latest timestamp; replies keep the room's order. */
function intoThreads(room: Room, newestFirst: Entry[]): Thread[] {
  const threads = new Map<string, Thread>()
  for (const entry of newestFirst) {
    const rootId = entry.thread ?? entry.id
    const thread = threads.get(rootId) ?? { id: rootId, root: room.entries.get(rootId), replies: [], latest: 0 }
    threads.set(rootId, thread)
    if (entry.thread) thread.replies.push(entry)
    thread.latest = Math.max(thread.latest, entry.timestamp)
  }
  for (const thread of threads.values()) thread.replies.reverse()
  return [...threads.values()].sort((a, b) => a.latest - b.latest)
}

export function readContext(world: SwitchWorld, room: Room, window: Window): object {
  const isOld = !world.traits.connections
  const view = ({ id, kind, from, body, timestamp, attachments }: Entry): object => ({
    id,
    kind: isOld ? undefined : kind === 'command' ? 'message' : kind,
    sender: from.sender,
    sender_name: kind === 'command' ? from.sender : from.name,
    body: kind === 'command' ? null : body,
    timestamp,
    attachments: world.traits.homeserver ? attachments.slice(0, 1) : attachments,
  })
  const { found, truncated } = pageOf(world, room, window)
  const threads = intoThreads(room, found).map(({ id, root, replies }) => ({
    root: root ? view(root) : elided(id),
    replies: replies.map(view),
  }))
  if (isOld) return threads
  const oldest = found.length > 0 ? Math.min(...found.map((entry) => entry.timestamp)) : null
  return { threads, truncated, oldest_timestamp: oldest }
}

/** The `/history` route: flat, without ids, and always empty on 0.9. */
export function flatHistory(world: SwitchWorld, room: Room, window: Window): object {
  if (!world.traits.connections) return { events: [], has_more: window.limit <= 0 }
  const { found, truncated } = pageOf(world, room, window)
  const events = intoThreads(room, found)
    .flatMap(({ root, replies }) => (root ? [root, ...replies] : replies))
    .filter((entry) => entry.kind !== 'command')
    .map(({ from, body, timestamp }) => ({ sender: from.sender, sender_name: from.name, body, timestamp }))
  return { events: events.sort((a, b) => a.timestamp - b.timestamp), has_more: truncated }
}
