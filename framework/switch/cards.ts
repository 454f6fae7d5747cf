import { z } from 'zod'
import { hasCode } from '../base/errors.ts'
import type { SwitchClient } from './client.ts'
import { mayHaveHomeserver, type ServerInfo } from './detect.ts'
import { type Sender, toSender } from './messages/senders.ts'
import { SwitchError } from './wire/refusals.ts'

export interface Card {
  id: string
  room: string
  thread?: string
  title: string
  detail?: string
  /** In epoch milliseconds. */
  expiresAt?: number
}

export type CardState = { state: 'open' | 'expired' | 'closed' } | { state: 'answered'; approved: boolean; by: Sender }

/** Switch files cards under a session, which need not exist anywhere else. */
const SESSION = 'switch-agents'
const PATH = `/agent-sessions/${SESSION}/approvals`
const OPTIONS = [
  { id: 'approve', label: 'Approve', decision: 'accept' },
  { id: 'deny', label: 'Deny', decision: 'decline' },
]
/** Switch takes a longer detail, but the tightest chat apps cut it, and a card that is cut has no buttons. */
const LONGEST_TEXT = 500
const MARKUP = /[\\`*_~[\]()<>&@#|]/g

const view = z.discriminatedUnion('state', [
  z.object({ state: z.enum(['open', 'expired', 'closed']) }),
  z.object({ state: z.literal('answered'), answer: z.string(), answeredBy: z.string(), answeredAt: z.string() }),
])
type View = z.infer<typeof view>
const outcome = z.object({ session_id: z.string(), request_id: z.string() })
const channel = z.object({ bridge_id: z.string().nullish(), external_channel_id: z.string().nullish() })

// The id becomes one segment of a path, and Switch decodes a path before it routes it.
const toRequestId = (id: string): string => id.replace(/[%/]/g, encodeURIComponent)
const fromRequestId = (id: string): string => id.replace(/%25|%2F/g, decodeURIComponent)

const says = (error: unknown, words: RegExp): boolean => error instanceof SwitchError && words.test(error.reason)

/** Switch's approval cards: a question with two buttons, drawn in the room's chat app. */
export class Cards {
  readonly #listeners = new Set<(id: string) => void>()
  readonly #hasCards = new WeakMap<ServerInfo, boolean>()

  constructor(private readonly client: SwitchClient) {}

  /** Whether people in the room would see a card. Switch accepts one for a room with no chat app, and draws nothing. */
  async shownIn(room: string): Promise<boolean> {
    if (!(await this.#areServed())) return false
    const found = await this.client.callFor(channel, 'get_room_detail', { room_id: room })
    return Boolean(found.bridge_id && found.external_channel_id)
  }

  /** Opens the card, or reads its state if it has been opened before with the same content. */
  async open(card: Card): Promise<CardState> {
    checkLength('title', card.title)
    checkLength('detail', card.detail ?? '')
    const found = await this.#post(card, card.expiresAt).catch((error) => {
      if (card.expiresAt === undefined) throw error
      if (says(error, /already expired/)) return this.#readOverdue(card.id)
      // Switch times at most a day. A longer card is left untimed, and has to be named so again when it has less left.
      if (says(error, /at most \d+ hours/) || hasCode(error, 'conflict')) return this.#post(card, undefined)
      throw error
    })
    if (found.state !== 'answered') return { state: found.state }
    if (Date.parse(found.answeredAt) > (card.expiresAt ?? Number.POSITIVE_INFINITY)) return { state: 'expired' }
    return { state: 'answered', approved: found.answer === 'approve', by: answerer(found.answeredBy) }
  }

  /** Withdraws the card. An answer that came first is acknowledged, and so dropped. */
  async close(id: string): Promise<void> {
    const found = await this.#change(id, 'close')
    if (found && found.state !== 'closed') await this.acknowledge(id)
  }

  /** Until this is called, Switch announces an answer or an expiry again at each connect. */
  async acknowledge(id: string): Promise<void> {
    await this.#change(id, 'delivered').catch((error) => {
      // The card is open or was withdrawn, so nothing is owed.
      if (!hasCode(error, 'conflict')) throw error
    })
  }

  /** Calls back when a card has been answered or has expired. Returns a function that stops it. */
  onOutcome(listener: (id: string) => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** Takes an `approval_outcome` frame. */
  hear(frame: unknown): void {
    const heard = this.client.http.answers.tolerate('an approval_outcome frame', outcome, frame, 'prompt approvals')
    if (heard?.session_id !== SESSION) return
    for (const listener of this.#listeners) listener(fromRequestId(heard.request_id))
  }

  /** A proxy that forwards only the paths that it knows may leave these out. */
  async #areServed(): Promise<boolean> {
    const info = await this.client.operations.info()
    if (mayHaveHomeserver(info)) return false
    const served =
      this.#hasCards.get(info) ??
      (await this.client.http.json('GET', '/agent-sessions/approvals/outcomes', z.array(z.unknown())).then(
        () => true,
        (error) => {
          if (hasCode(error, 'not_found', 'not_switch')) return false
          throw error
        },
      ))
    this.#hasCards.set(info, served)
    return served
  }

  #post({ id, room, thread, title, detail }: Card, expiresAt: number | undefined): Promise<View> {
    const json = {
      request_id: toRequestId(id),
      turn_id: toRequestId(id),
      kind: 'approval',
      title,
      detail: detail ?? null,
      options: OPTIONS,
      questions: [],
      room_id: room,
      thread_id: thread ?? null,
      expires_at: expiresAt === undefined ? null : new Date(expiresAt).toISOString(),
    }
    return this.client.http.json('POST', PATH, view, { json })
  }

  /** Switch will not open a card again once its time is up, even an answered one. Closing it leaves an answer as it is. */
  async #readOverdue(id: string): Promise<View> {
    const found = await this.#change(id, 'close')
    return found?.state === 'answered' ? found : { state: 'expired' }
  }

  /** Gives nothing for a card that Switch does not have. */
  async #change(id: string, action: 'close' | 'delivered'): Promise<View | undefined> {
    const path = `${PATH}/${encodeURIComponent(toRequestId(id))}/${action}`
    return this.client.http.json('POST', path, view).catch((error) => {
      if (hasCode(error, 'not_found')) return undefined
      throw error
    })
  }
}

function checkLength(part: string, text: string): void {
  // A chat app's limit applies after escaping.
  if ([...text].length + (text.match(MARKUP)?.length ?? 0) <= LONGEST_TEXT) return
  throw new SwitchError(
    'too_large',
    `The card's ${part} is too long to be shown whole: ${LONGEST_TEXT} characters fit, and markup counts double.`,
    'Shorten it, or post the rest as a message first.',
  )
}

/** Switch gives only an id. A chat account's ends in its user name. */
function answerer(id: string): Sender {
  return toSender(id, /^@(?:switch-[a-z]+-[0-9a-f-]{36}-)?([^:]+):/.exec(id)?.[1])
}
