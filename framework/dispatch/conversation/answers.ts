import { withDeadline } from '../../base/deadline.ts'
import type { Needs } from '../../core/needs.ts'
import type { MessageEvent } from '../../store/entry.ts'
import type { Message } from '../../switch/messages/events.ts'
import { readBack } from '../../switch/messages/history.ts'
import type { Attempt } from '../attempt.ts'
import type { Addressee } from './audience.ts'
import { choiceIn, howToChoose, numberIn } from './choosing.ts'
import { type OpenQuestion, threadOf } from './open-questions.ts'
import { persist } from './persist.ts'
import type { Questions } from './questions.ts'

/** How long a message waits for a restarted handler to get back to its question. */
const LONGEST_WAKING = 60_000
/** The server's clock is known to about two seconds. */
const DEADLINE_SLACK = 3_000

type AnswerNeeds = Needs<'client' | 'clock' | 'connection' | 'database' | 'random' | 'values'>

/** Decides which question a message answers: one that its author can have meant, and only if there is just one. */
export class Answers {
  constructor(
    private readonly needs: AnswerNeeds,
    private readonly questions: Questions,
  ) {}

  /**
   * The questions that could take the message, which is not a command and not meant for someone else. At least one is
   * open, and the others were when it was written.
   */
  async candidates(attempt: Attempt, event: MessageEvent, addressee: Addressee): Promise<OpenQuestion[]> {
    const { room, message } = event
    const { seq } = attempt.entry
    const { past } = this.questions
    const number = this.#numberIn(event)
    const isChosen = (question: OpenQuestion): boolean => number === undefined || question.number === number
    const inReach = (): OpenQuestion[] =>
      (
        this.questions.openIn(room)?.within(message, addressee === 'us', (id) => this.questions.wasQuestion(id)) ?? []
      ).filter((question) => seq > question.afterSeq && isChosen(question))
    // A crash can lose a question's id, so any thread may be its own until its handler has asked again.
    const unplaced = (message.thread && this.questions.openIn(room)?.unplaced) || []
    const dormant = [...inReach(), ...unplaced].filter(({ asker }) => !asker)
    if (dormant.length > 0) await attempt.wait(this.#whenAwake(dormant, attempt.signal), { freeLane: true })
    const sending = [...(this.questions.openIn(room)?.sending ?? [])]
    if (sending.length > 0) await attempt.wait(Promise.allSettled(sending))

    const fitting: OpenQuestion[] = []
    for (const question of inReach()) {
      const { asker, id, deadline = 0, number } = question
      if (!asker || !id || message.timestamp > deadline + DEADLINE_SLACK) continue
      if (!asker.fits(message, choiceIn(message.text, number).request)) continue
      const isAllowed = asker.allows(message.sender)
      if (typeof isAllowed === 'boolean' ? isAllowed : await isAllowed) fitting.push(question)
    }
    if (fitting.length === 0) return fitting
    const closed = past
      .closedAfter(room, message.timestamp)
      .filter(
        (question) => seq > question.afterSeq && isChosen(question) && couldHaveTaken(question, message, addressee),
      )
    let rivals = [...fitting, ...closed.filter(({ id }) => !fitting.some((open) => open.id === id))]
    // Nobody can write in a question's thread before it is there.
    if (rivals.some(({ id }) => id !== message.thread)) {
      const isEarlier = await attempt.wait(persist(this.needs, attempt.signal, () => this.#earlierThan(room, message)))
      rivals = rivals.filter(({ id }) => isEarlier(id as string))
    }
    const inThread = rivals.filter((question) => threadOf(question) === message.thread)
    if (inThread.length > 0) rivals = inThread
    return rivals.some((question) => this.isOpen(question)) ? rivals : []
  }

  isOpen(question: OpenQuestion): boolean {
    return this.questions.openIn(question.room)?.all.get(question.key) === question
  }

  /** What to say of questions that could all take a message. Nothing, if that has been said of them. */
  explain(candidates: OpenQuestion[], attempt: Attempt): string | undefined {
    const { database, values } = this.needs
    const questions = candidates.filter((question) => this.isOpen(question))
    return attempt.once(() => {
      const unnumbered = questions.filter(({ number }) => number === undefined)
      database.transaction(() => {
        // No number is used twice, so a late answer cannot reach a newer question.
        for (const question of unnumbered) {
          question.number = (values.get('questionNumber') ?? 0) + 1
          values.set('questionNumber', question.number)
          question.asker?.save()
          this.questions.past.numbered(question)
        }
      })
      return unnumbered.length > 0 ? howToChoose(questions) : undefined
    })
  }

  /** The number that the message chooses. One that the room has not been given, or that stands alone, is just a word. */
  #numberIn({ room, message: { text, timestamp } }: MessageEvent): number | undefined {
    const number = numberIn(text)
    if (number === undefined || !choiceIn(text, number).request) return undefined
    return this.questions.past.isNumber(room, number, timestamp) ? number : undefined
  }

  #whenAwake(dormant: OpenQuestion[], signal: AbortSignal): Promise<unknown> {
    return withDeadline(LONGEST_WAKING, { clock: this.needs.clock, signal }, (late) =>
      Promise.race([
        Promise.all(dormant.map((question) => this.questions.whenAwake(question))),
        new Promise((giveUp) => late.addEventListener('abort', giveUp)),
      ]),
    )
  }

  /** A post's answer has no time, so history is read back to the message: what is not in that stretch came before it. */
  async #earlierThan(room: string, { timestamp }: Message): Promise<(id: string) => boolean> {
    const { entries, reached } = await readBack(
      (window) => this.needs.client.history(room, window),
      (entry) => entry.timestamp < timestamp,
    )
    const times = new Map(entries.map((entry) => [entry.id, entry.timestamp]))
    const isCovered = reached || entries.some((entry) => entry.timestamp < timestamp)
    return (id) => (times.has(id) ? (times.get(id) as number) < timestamp : isCovered)
  }
}

/** For a question that is over, whose handler can no longer be asked. */
function couldHaveTaken(question: OpenQuestion, { text, thread, sender }: Message, addressee: Addressee): boolean {
  const { from, match, threadOnly } = question.takes ?? {}
  const isPlaced = thread === question.thread || thread === question.id || (addressee === 'us' && !threadOnly)
  const { request } = choiceIn(text, question.number)
  return isPlaced && (!from || from.includes(sender.id)) && (!match || request.search(new RegExp(...match)) >= 0)
}
