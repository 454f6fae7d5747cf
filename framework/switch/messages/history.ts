import { z } from 'zod'
import { listOrPage, optional } from '../wire/shape.ts'
import { attachmentsSchema, type Message, senderName, toAttachments } from './events.ts'
import { toSender } from './senders.ts'

export interface HistoryEntry extends Message {
  /** `other` is a command, or an entry with no body. */
  kind: 'message' | 'join' | 'other'
  /**
   * The entry is certainly inside the window, so everything after it is in the page too. A reply pulls its root
   * in however old that is, so a root with replies proves nothing.
   */
  inWindow: boolean
}

export interface HistoryPage {
  /** Oldest first, by the server's time. */
  entries: HistoryEntry[]
  /** Whether the page reaches the room's beginning. 0.9 does not say, and a short page proves nothing there. */
  complete: boolean | undefined
}

export interface HistoryWindow {
  /** The newest this many entries. */
  limit: number
  /** Only entries older than this time. */
  before?: number
  signal?: AbortSignal
  timeout?: number
}

const text = z.string().nullish()
const entry = z
  .object({
    id: z.string(),
    kind: optional(z.string(), 'telling joins from messages in history'),
    sender: text,
    sender_name: senderName,
    body: text,
    timestamp: z.number().nullish(),
    attachments: attachmentsSchema,
  })
  .superRefine(({ sender, timestamp, body }, context) => {
    // Taking a renamed field for a stub would make the room look empty, and a lease look free.
    const isStub = !sender && typeof timestamp !== 'number'
    const missing = !sender ? 'sender' : typeof timestamp !== 'number' ? 'timestamp' : body === undefined && 'body'
    if (missing && !isStub) context.addIssue({ code: 'custom', path: [missing] })
  })

export const historySchema = listOrPage(
  'threads',
  z.object({
    threads: z.array(z.object({ root: entry.nullable(), replies: z.array(entry) })),
    truncated: optional(z.boolean(), 'reading history beyond its first page'),
  }),
)

export function toPage(answer: z.infer<typeof historySchema>): HistoryPage {
  const entries: HistoryEntry[] = []
  const add = (wire: z.infer<typeof entry>, thread: string | undefined, inWindow: boolean): void => {
    // A root that the server could not fetch is a stub with nothing but its id.
    if (!wire.sender || typeof wire.timestamp !== 'number') return
    const isMessage = (wire.kind ?? 'message') === 'message' && typeof wire.body === 'string'
    entries.push({
      id: wire.id,
      text: wire.body ?? '',
      sender: toSender(wire.sender, wire.sender_name),
      timestamp: wire.timestamp,
      thread,
      attachments: toAttachments(wire.attachments),
      kind: isMessage ? 'message' : wire.kind === 'room_join' ? 'join' : 'other',
      inWindow,
    })
  }
  for (const { root, replies } of answer.threads) {
    if (root) add(root, undefined, replies.length === 0)
    for (const reply of replies) add(reply, root?.id, true)
  }
  entries.sort((a, b) => a.timestamp - b.timestamp)
  return { entries, complete: answer.truncated === undefined ? undefined : !answer.truncated }
}

export function toMessage({ kind, inWindow, ...message }: HistoryEntry): Message {
  return message
}

// Only 0.9, which cannot page, needs the last in full. Newer servers give 500 of it and say that there is more.
const LIMITS = [20, 200, 1_000]
const MOST_PAGES = 100

export interface ReadBack {
  entries: HistoryEntry[]
  /** False if entries between the known ones and these may be missing. */
  reached: boolean
}

/** Reads back from the newest entry until one in the window is `known`, or the server has no more to give. */
export async function readBack(
  read: (window: HistoryWindow) => Promise<HistoryPage>,
  known: (entry: HistoryEntry) => boolean,
): Promise<ReadBack> {
  const found = new Map<string, HistoryEntry>()
  let before: number | undefined
  for (let round = 0; ; round++) {
    const limit = LIMITS[Math.min(round, LIMITS.length - 1)] as number
    const { entries, complete } = await read({ limit, before })
    const earlier = [...found.values()]
    found.clear()
    for (const item of [...entries, ...earlier]) if (!found.get(item.id)?.inWindow) found.set(item.id, item)
    const finish = (reached: boolean): ReadBack => ({
      entries: [...found.values()].sort((a, b) => a.timestamp - b.timestamp),
      reached,
    })
    if (complete || entries.some((item) => item.inWindow && known(item))) return finish(true)
    if (round < LIMITS.length - 1) continue
    // 0.9 cannot page. In a room this small, a known root is the best evidence there is.
    if (complete === undefined) return finish(entries.length < limit / 5 && entries.some(known))
    // `before` is exclusive, and entries can share a millisecond.
    const next = (entries.find((item) => item.inWindow)?.timestamp ?? Number.NaN) + 1
    if (round >= MOST_PAGES || !(next < (before ?? Number.POSITIVE_INFINITY))) return finish(false)
    before = next
  }
}

/** A thread's first message and every reply, given the id of any of them. */
export async function readThread(
  read: (window: HistoryWindow) => Promise<HistoryPage>,
  id: string,
): Promise<HistoryEntry[]> {
  let root = id
  let rootTime = Number.NEGATIVE_INFINITY
  // A reply brings its root along, which says how far back the thread goes.
  const readNotingRoot = async (window: HistoryWindow): Promise<HistoryPage> => {
    const page = await read(window)
    root = page.entries.find((entry) => entry.id === id)?.thread ?? root
    rootTime = page.entries.find((entry) => entry.id === root)?.timestamp ?? rootTime
    return page
  }
  const { entries } = await readBack(readNotingRoot, (entry) => entry.id === root || entry.timestamp < rootTime)
  return entries.filter((entry) => entry.id === root || entry.thread === root)
}
