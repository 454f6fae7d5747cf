import { backoff, sleep } from '../../base/clock.ts'
import { withDeadline } from '../../base/deadline.ts'
import type { Needs } from '../../core/needs.ts'
import type { MessageEvent } from '../../store/entry.ts'
import type { Message } from '../../switch/messages/events.ts'
import { readBack } from '../../switch/messages/history.ts'
import { SwitchError } from '../../switch/wire/refusals.ts'
import type { Attempt } from '../attempt.ts'
import type { Addressee } from './audience.ts'
import { choiceIn, howToChoose, numberIn } from './choosing.ts'
import type { OpenQuestion, RoomQuestions } from './open-questions.ts'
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

  /** The open questions that could take the message, which is not a command and not meant for someone else. */
  async candidates(attempt: Attempt, event: MessageEvent, addressee: Addressee): Promise<OpenQuestion[]> {
    const { room, message } = event
    const { seq } = attempt.entry
    const inReach = (): OpenQuestion[] => {
      const open = this.questions.openIn(room)
      return open ? this.#inReach(open, message, addressee).filter(({ afterSeq }) => seq > afterSeq) : []
    }
    const sending = [...(this.questions.openIn(room)?.sending ?? [])]
    if (sending.length > 0) await attempt.wait(Promise.allSettled(sending))
    const dormant = inReach().filter(({ asker }) => !asker)
    if (dormant.length > 0) await attempt.wait(this.#whenAwake(dormant, attempt.signal), { freeLane: true })

    const fitting: OpenQuestion[] = []
    for (const question of inReach()) {
      const { asker, id, deadline = 0, number } = question
      if (!asker || !id || message.timestamp > deadline + DEADLINE_SLACK) continue
      if (!asker.fits(message, choiceIn(message.text, number).request)) continue
      const isAllowed = asker.allows(message.sender)
      if (typeof isAllowed === 'boolean' ? isAllowed : await isAllowed) fitting.push(question)
    }
    // Nobody can write in a question's thread before it is there.
    if (fitting.every(({ id }) => id === message.thread)) return fitting
    const isEarlier = await attempt.wait(persist(this.needs, attempt.signal, () => this.#earlierThan(room, message)))
    return fitting.filter((question) => isEarlier(question.id as string) && this.isOpen(question))
  }

  isOpen(question: OpenQuestion): boolean {
    return this.questions.openIn(question.room)?.all.get(question.key) === question
  }

  /** What to say of questions that could all take a message. Nothing, if that has been said of them. */
  explain(questions: OpenQuestion[], attempt: Attempt): string | undefined {
    const { database, values } = this.needs
    return attempt.once(() => {
      const unnumbered = questions.filter(({ number }) => number === undefined)
      database.transaction(() => {
        // No number is used twice, so a late answer cannot reach a newer question.
        for (const question of unnumbered) {
          question.number = (values.get('questionNumber') ?? 0) + 1
          values.set('questionNumber', question.number)
          question.asker?.save()
        }
      })
      return unnumbered.length > 0 ? howToChoose(questions) : undefined
    })
  }

  #inReach(open: RoomQuestions, { text, thread }: Message, addressee: Addressee): OpenQuestion[] {
    const placed = open.within(thread, addressee === 'us', (id) => this.questions.wasQuestion(id))
    const number = numberIn(text)
    if (number === undefined || number > (this.needs.values.get('questionNumber') ?? 0)) return placed
    const chosen = placed.filter((question) => question.number === number)
    // Where nothing was ever numbered, `#2` is just a word.
    return chosen.length > 0 || placed.some((question) => question.number !== undefined) ? chosen : placed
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

/** Repeats a request through an outage. */
export async function persist<T>(
  { clock, connection, random }: Needs<'clock' | 'connection' | 'random'>,
  signal: AbortSignal,
  request: () => Promise<T>,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    await connection.whenOnline(signal)
    try {
      return await request()
    } catch (error) {
      if (!(error instanceof SwitchError) || !error.transient) throw error
      await sleep(clock, error.retryAfter ?? backoff(failures, random), signal)
    }
  }
}
