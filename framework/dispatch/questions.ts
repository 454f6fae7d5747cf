import type { Answer, AskOptions, Who } from '../api/contexts.ts'
import { type Duration, milliseconds } from '../base/duration.ts'
import type { Needs } from '../core/needs.ts'
import { type Entry, placeOf } from '../store/entry.ts'
import type { Message } from '../switch/messages/events.ts'
import { withoutMention } from '../switch/messages/mentions.ts'
import { isPerson, type Sender } from '../switch/messages/senders.ts'
import type { Attempt } from './attempt.ts'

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
export class Questions {
  readonly #waiting = new Map<string, Waiter[]>()

  constructor(
    private readonly needs: Needs<'clock'>,
    private readonly lastSeq: () => number,
  ) {}

  async ask(
    attempt: Attempt,
    asked: Sender,
    post: () => Promise<unknown>,
    options: AskOptions = {},
  ): Promise<Answer | undefined> {
    const { clock } = this.needs
    const { timeout = DEFAULT_TIMEOUT, from = 'sender', match } = options
    const who: Who = from === 'sender' ? [asked.id] : from === 'anyone' ? isPerson : from
    const key = attempt.nextKey('ask')
    const recorded = attempt.steps.get<Question>(key)
    const question = recorded ?? { afterSeq: this.lastSeq(), deadline: clock.now() + milliseconds(timeout) }
    if (!recorded) attempt.steps.set(key, question)
    await post()
    attempt.signal.throwIfAborted()
    if (question.answer !== undefined) return toAnswer(attempt, question.answer)
    const room = placeOf(attempt.entry)
    const answered = new Promise<Message | undefined>((resolve) => {
      const stopWaiting = (): void => {
        cancel()
        attempt.signal.removeEventListener('abort', stopWaiting)
        const others = this.#waiting.get(room)?.filter((other) => other !== waiter) ?? []
        if (others.length > 0) this.#waiting.set(room, others)
        else this.#waiting.delete(room)
      }
      const waiter: Waiter = {
        accepts: (message, seq) =>
          !attempt.isOver &&
          seq > question.afterSeq &&
          allows(who, message.sender) &&
          (!match || withoutMention(message.text).search(match) >= 0),
        answer: (message) => {
          stopWaiting()
          resolve(message)
          return () => attempt.steps.set(key, { ...question, answer: message })
        },
      }
      const cancel = clock.after(Math.max(question.deadline - clock.now(), recorded ? GRACE : 0), () => {
        stopWaiting()
        if (!attempt.isOver) attempt.steps.set(key, { ...question, answer: null })
        resolve(undefined)
      })
      attempt.signal.addEventListener('abort', stopWaiting)
      this.#waiting.set(room, [...(this.#waiting.get(room) ?? []), waiter])
    })
    return toAnswer(attempt, await attempt.wait(answered, { freeLane: true }))
  }

  /** If the message answers the room's oldest question that it fits, gives the write that records that. */
  offer({ lane, seq }: Entry, message: Message): (() => void) | undefined {
    return this.#waiting
      .get(lane)
      ?.find((waiter) => waiter.accepts(message, seq))
      ?.answer(message)
  }
}

function toAnswer(attempt: Attempt, message: Message | null | undefined): Answer | undefined {
  if (message) attempt.answers.push(message)
  return message ? { ...message, request: withoutMention(message.text) } : undefined
}
