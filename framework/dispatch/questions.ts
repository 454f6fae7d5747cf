import type { Answer, AskOptions, Who } from '../api/contexts.ts'
import { type Duration, milliseconds } from '../base/duration.ts'
import type { Core } from '../core/needs.ts'
import { type Entry, placeOf } from '../store/entry.ts'
import type { Message } from '../switch/messages/events.ts'
import { isPerson, type Sender } from '../switch/messages/senders.ts'
import type { Run } from './attempt.ts'

interface Question {
  /** Only events after this one can answer it. */
  afterSeq: number
  deadline: number
  /** `null` once it has timed out. */
  answer?: Message | null
}

interface Waiter {
  accepts(message: Message, seq: number): boolean
  /** Gives the write that records the answer. */
  answer(message: Message): () => void
}

const DEFAULT_TIMEOUT: Duration = '5m'
/** After a restart, an answer that came in time may still be waiting behind the question's event. */
const GRACE = 5_000

export function allows(who: Who, sender: Sender): boolean {
  return typeof who === 'function' ? who(sender) : who.includes(sender.id)
}

/** Handlers that wait for an answer. Each question is recorded, so a re-run gets the same answer without asking. */
export class Asks {
  readonly #waiting = new Map<string, Waiter[]>()

  constructor(
    private readonly core: Core,
    private readonly lastSeq: () => number,
  ) {}

  async ask(
    run: Run,
    asked: Sender,
    post: () => Promise<unknown>,
    options: AskOptions = {},
  ): Promise<Answer | undefined> {
    const { clock } = this.core
    const { timeout = DEFAULT_TIMEOUT, from = 'sender', match } = options
    const who: Who = from === 'sender' ? [asked.id] : from === 'anyone' ? isPerson : from
    const key = run.nextKey('ask')
    const recorded = run.steps.get<Question>(key)
    const question = recorded ?? { afterSeq: this.lastSeq(), deadline: clock.now() + milliseconds(timeout) }
    if (!recorded) run.steps.set(key, question)
    await post()
    run.signal.throwIfAborted()
    if (question.answer !== undefined) return toAnswer(run, question.answer)
    const room = placeOf(run.entry)
    const answered = new Promise<Message | undefined>((resolve) => {
      const stopWaiting = (): void => {
        cancel()
        run.signal.removeEventListener('abort', stopWaiting)
        const others = this.#waiting.get(room)?.filter((other) => other !== waiter) ?? []
        if (others.length > 0) this.#waiting.set(room, others)
        else this.#waiting.delete(room)
      }
      const waiter: Waiter = {
        accepts: (message, seq) =>
          !run.isOver &&
          seq > question.afterSeq &&
          allows(who, message.sender) &&
          (!match || withoutMention(message.text).search(match) >= 0),
        answer: (message) => {
          stopWaiting()
          resolve(message)
          return () => run.steps.set(key, { ...question, answer: message })
        },
      }
      const cancel = clock.after(Math.max(question.deadline - clock.now(), recorded ? GRACE : 0), () => {
        stopWaiting()
        if (!run.isOver) run.steps.set(key, { ...question, answer: null })
        resolve(undefined)
      })
      run.signal.addEventListener('abort', stopWaiting)
      this.#waiting.set(room, [...(this.#waiting.get(room) ?? []), waiter])
    })
    return toAnswer(run, await run.wait(answered, { freeLane: true }))
  }

  /** If the message answers the room's oldest question that it fits, gives the write that records that. */
  offer({ lane, seq }: Entry, message: Message): (() => void) | undefined {
    return this.#waiting
      .get(lane)
      ?.find((waiter) => waiter.accepts(message, seq))
      ?.answer(message)
  }
}

function toAnswer(run: Run, message: Message | null | undefined): Answer | undefined {
  if (message) run.answers.push(message)
  return message ? { ...message, request: withoutMention(message.text) } : undefined
}

const NAME = /\[@[\w.-]+\]\([^)\s]*\)|@[\w.-]+/.source
const LEADING_MENTION = new RegExp(`^[\\s>]*([*_~\`]{0,4})(?:${NAME})[:,：，]?`)

/** A text without the `@name` that it starts with, which may be emphasised, quoted or a link. */
export function withoutMention(text: string): string {
  const [start = '', opening = ''] = LEADING_MENTION.exec(text) ?? []
  const rest = text.slice(start.length).trim()
  if (!opening) return rest
  const closing = [...opening].reverse().join('')
  // An underscore can be part of a name, so that one has gone with it.
  if (start.replace(/[:,：，]$/, '').endsWith(closing)) return rest
  if (rest.startsWith(closing))
    return rest
      .slice(closing.length)
      .replace(/^[:,：，]/, '')
      .trim()
  return rest.endsWith(closing) ? rest.slice(0, -closing.length).trim() : rest
}
