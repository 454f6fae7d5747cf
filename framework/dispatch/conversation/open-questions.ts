import type { Message } from '../../switch/messages/events.ts'
import type { Sender } from '../../switch/messages/senders.ts'

export interface OpenQuestion {
  readonly key: string
  /** The event whose handler asked. */
  readonly event: string | undefined
  readonly room: string
  /** Where it was asked. */
  readonly thread: string | undefined
  /** Events up to this one were here before it. */
  readonly afterSeq: number
  /** Unset if the first release asked it. */
  readonly takes?: Takes
  /** The id of its message, once that has been sent. */
  id?: string
  deadline?: number
  /** What people start an answer with to choose it, once they have been told. */
  number?: number
  /** Missing after a restart or a failed try, until its handler has got to it again. */
  asker?: Asker
}

/** What can be stored of the rules for an answer, so that they are known without the handler. */
export interface Takes {
  /** Sender ids. Unset where a function decides. */
  from?: readonly string[]
  match?: [source: string, flags: string]
  /** Only a message in the question's thread can answer it. */
  threadOnly?: boolean
}

export interface Asker {
  readonly text: string
  fits(message: Message, request: string): boolean
  allows(sender: Sender): boolean | Promise<boolean>
  /** Records the number. */
  save(): void
  /** Records the answer, and wakes the handler. */
  answer(message: Message): void
}

const ANYONE = '*'

/** One room's open questions, by where an answer to each could stand and whom it could be from. */
export class RoomQuestions {
  readonly all = new Map<string, OpenQuestion>()
  /** Posts of questions that are on their way, and may have been answered already. */
  readonly sending = new Set<Promise<unknown>>()
  /** Those whose message's id is not known. */
  readonly unplaced = new Set<OpenQuestion>()
  readonly #byPlace = new Map<string, Set<OpenQuestion>>()

  add(question: OpenQuestion): void {
    const known = this.all.get(question.key)
    if (known) this.remove(known)
    this.all.set(question.key, question)
    if (!question.id) this.unplaced.add(question)
    for (const place of placesOf(question)) {
      this.#byPlace.set(place, (this.#byPlace.get(place) ?? new Set()).add(question))
    }
  }

  remove(question: OpenQuestion): void {
    if (this.all.get(question.key) !== question) return
    this.all.delete(question.key)
    this.unplaced.delete(question)
    for (const place of placesOf(question)) {
      const there = this.#byPlace.get(place)
      if (there?.delete(question) && there.size === 0) this.#byPlace.delete(place)
    }
  }

  /**
   * The questions that a message could be meant for, by where it stands. A question's thread decides, even that of
   * one that is over. Elsewhere it must stand where the question does, or name the agent, and no thread answers
   * what was asked in another.
   */
  within({ thread, sender }: Message, namesUs: boolean, wasQuestion: (id: string) => boolean): OpenQuestion[] {
    const at = (place: string): OpenQuestion[] => [...(this.#byPlace.get(place) ?? [])]
    if (thread !== undefined && (!namesUs || this.#byPlace.has(thread) || wasQuestion(thread))) return at(thread)
    const reach = namesUs ? 'named' : 'top'
    return [...at(`${reach} ${sender.id}`), ...at(`${reach} ${ANYONE}`)]
      .filter((question) => thread === undefined || question.thread === undefined)
      .sort((a, b) => a.afterSeq - b.afterSeq)
  }
}

/** The thread that it was asked in, or else the one that it starts. */
export const threadOf = ({ thread, id }: OpenQuestion): string | undefined => thread ?? id

function placesOf(question: OpenQuestion): string[] {
  const { thread, takes } = question
  const reaches = [...(thread ? [] : ['top']), ...(takes?.threadOnly ? [] : ['named'])]
  const places = reaches.flatMap((reach) => (takes?.from ?? [ANYONE]).map((sender) => `${reach} ${sender}`))
  return places.concat(threadOf(question) ?? [])
}
