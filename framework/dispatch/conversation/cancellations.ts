import type { Entry, InboxEvent } from '../../store/entry.ts'
import { withoutMention } from '../../switch/messages/mentions.ts'
import type { Attempt } from '../attempt.ts'
import type { EventLogs } from '../durable/event-log.ts'

export type CancelWord = string | RegExp

/** A handler with `cancelOn` that has begun. */
interface Work {
  entry: Entry
  word: CancelWord
  /** The handler's key. */
  handler: string
  life: Attempt['life']
}

/** In a cancelling event's log: the keys of the handlers that it cancelled. */
export const CANCELLED = 'cancelled'

function says(word: CancelWord, text: string): boolean {
  const request = withoutMention(text)
  if (typeof word !== 'string') return request.search(word) >= 0
  return (
    request
      .normalize('NFKC')
      .replace(/[\s.!。]+$/, '')
      .toLowerCase() === word.toLowerCase()
  )
}

const isInterrupt = (event: InboxEvent): boolean => event.kind === 'control' && event.command === 'interrupt'

function originOf({ id, event }: Entry): { room?: string; sender?: string; thread?: string; root: string } {
  if (event.kind === 'message') {
    const { sender, thread } = event.message
    return { room: event.room, sender: sender.id, thread, root: thread ?? event.message.id }
  }
  if (event.kind === 'control')
    return { room: event.room, sender: event.sender.id, thread: event.thread, root: event.thread ?? id }
  return {
    room: 'room' in event ? event.room : undefined,
    sender: 'sender' in event ? event.sender.id : undefined,
    root: id,
  }
}

/** Lets "stop" and `!interrupt` end work at once, although they stand behind it in the room's lane. */
export class Cancellations {
  readonly #words: CancelWord[] = []
  readonly #works = new Map<string, Work>()
  /** Messages that may cancel something and have not had their own turn. They also end work that has yet to begin. */
  readonly #stops = new Map<string, Entry>()

  constructor(
    private readonly logs: EventLogs,
    private readonly isForUs: (entry: Entry) => boolean,
  ) {}

  get isInUse(): boolean {
    return this.#words.length > 0
  }

  listenFor(word: CancelWord): void {
    this.#words.push(word)
  }

  arrived(entries: Entry[]): void {
    if (!this.isInUse) return
    for (const entry of entries) {
      const { event } = entry
      const isStop = event.kind === 'message' && this.#words.some((word) => says(word, event.message.text))
      if (isStop && this.isForUs(entry)) this.#stops.set(entry.id, entry)
      else if (!isInterrupt(event)) continue
      const works = [...this.#works.values()].filter((work) => cancels(entry, work))
      // Switch gives a command outside any thread a thread of its own, so only one that has work in it narrows it.
      const inThread = works.filter((work) => originOf(work.entry).root === originOf(entry).thread)
      for (const work of inThread.length > 0 ? inThread : works) this.#cancel(work, entry)
    }
  }

  /** A handler with `cancelOn` is about to run. If it has been told to stop already, the try is aborted. */
  begin({ entry, life }: Attempt, word: CancelWord, handler: string): void {
    const work = { entry, word, handler, life }
    this.#works.set(entry.id, work)
    const stop = [...this.#stops.values()].find((candidate) => cancels(candidate, work))
    if (stop) this.#cancel(work, stop)
  }

  /** The handler has returned, or the event's life is over. */
  forget({ id }: Entry): void {
    this.#works.delete(id)
  }

  /** A message's own turn has come. */
  passed({ id }: Entry): void {
    this.#stops.delete(id)
  }

  #cancel({ handler, life }: Work, stop: Entry): void {
    // Before its turn, so that it is not taken for an answer or an unknown command.
    const log = this.logs.of(stop.id)
    log.set(CANCELLED, [...new Set([...(log.get<string[]>(CANCELLED) ?? []), handler])])
    life.cancel()
  }
}

function cancels(stop: Entry, { entry, word }: Work): boolean {
  const [from, work] = [originOf(stop), originOf(entry)]
  if (from.room !== work.room || stop.seq < entry.seq) return false
  if (stop.event.kind !== 'message') return true
  const isThere = from.thread === undefined || from.thread === work.root
  return isThere && stop.at > entry.at && from.sender === work.sender && says(word, stop.event.message.text)
}
