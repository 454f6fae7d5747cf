import { setImmediate as breathe } from 'node:timers/promises'
import { type Agent, type Ledger, newId, type z } from 'switch-agents'
import type { Favor } from './api-types.ts'
import { defaultHost, type KeeperConfig } from './config.ts'
import type { Prefix } from './ids.ts'
import { Hermit, type Line, type LineOf } from './lines.ts'
import type { Candidate } from './machine.ts'
import { liveFavors } from './story/favors.ts'
import { type Story, storyOf } from './story/story.ts'
import { emptyBook, type FiledLines, file } from './story/thinning.ts'
import { HOUR, MINUTE, SECOND } from './time.ts'

/** How often presence is restated when nothing changes. A host is stale after missing two and a half. */
export const heartbeatEvery = (present: boolean): number => (present ? 15 * MINUTE : 2 * HOUR)

/** A page asks for the journey, the shell, the favors and the notes together. */
const WHOLE_STORY_KEPT = 5 * SECOND
const LINES_PER_BREATH = 2_000
const UNSHOWN = new Set<Line['type']>(['HOST_HEARTBEAT', 'SHELL_PIECE_ADDED', 'WORDS_HEARD'])

export type Data<Type extends Line['type']> = z.input<(typeof Hermit)[Type]['schema']>

/** The group's ledger, and what it says as of now. */
export class Records {
  readonly ledger: Ledger<typeof Hermit, FiledLines>
  #told: { book: FiledLines; count: number; members: string; story: Story } | undefined
  #whole: { of: Story; story: Promise<Story> } | undefined
  #skew = 0
  #beatAt = -Infinity

  constructor(
    private readonly agent: Agent,
    config: KeeperConfig,
  ) {
    this.ledger = agent.ledger(config.ledger, Hermit, {
      initial: emptyBook,
      apply: file,
      host: config.host ?? defaultHost(agent.name),
      transient: [Hermit.HOST_HEARTBEAT, Hermit.SHELL_PIECE_ADDED],
      snapshot: true,
    })
  }

  /** The recent past, and whatever older still matters. The same object until something in it changes. */
  get story(): Story {
    const book = this.ledger.state
    const members = this.ledger.members.join()
    if (this.#told?.book !== book || this.#told.count !== book.count || this.#told.members !== members) {
      this.#told = { book, count: book.count, members, story: storyOf(book.lines, this.ledger.members, book.forgotten) }
    }
    return this.#told.story
  }

  /** All that has ever happened, for showing. It is read from disk, and let go soon after. */
  async wholeStory(): Promise<Story> {
    const of = this.story
    if (of.wholeSince === 0) return of
    if (this.#whole?.of === of) return this.#whole.story
    const whole = { of, story: this.#readWhole() }
    this.#whole = whole
    return whole.story.finally(() =>
      this.agent.clock.after(WHOLE_STORY_KEPT, () => {
        if (this.#whole === whole) this.#whole = undefined
      }),
    )
  }

  async #readWhole(): Promise<Story> {
    const lines: Line[] = []
    let count = 0
    for (const line of this.ledger.lines()) {
      if (!UNSHOWN.has(line.type)) lines.push(line)
      // The lease must be defended meanwhile.
      if (++count % LINES_PER_BREATH === 0) await breathe()
    }
    return { ...storyOf(lines, this.ledger.members), updatedAt: this.story.updatedAt }
  }

  get host(): string {
    return this.story.hostOf(this.agent.name)
  }

  /** The time by the ledger's clock, which is Switch's, however wrong this laptop's is. */
  now(): number {
    return this.agent.clock.now() + this.#skew
  }

  newId(prefix: Prefix): string {
    return newId(prefix, this.now(), this.agent.random)
  }

  /** The line is on disk and in `story` at once, and reaches the others as soon as it can. */
  async write<Type extends Line['type']>(type: Type, data: Data<Type>): Promise<void> {
    const now = this.agent.clock.now()
    if (type === 'HOST_HEARTBEAT') this.#beatAt = this.agent.clock.monotonic()
    const line = await this.ledger.append(Hermit[type], data)
    this.#skew = line.at - now
  }

  liveFavors(): Favor[] {
    return liveFavors(this.story.errands, this.now())
  }

  heartbeatOf(agent: string): LineOf<'HOST_HEARTBEAT'> | undefined {
    return this.ledger.state.heartbeats.get(agent)
  }

  /** By whichever clock says more: one stops in sleep, and the other can be set back. */
  sinceOwnHeartbeat(): number {
    const written = this.heartbeatOf(this.agent.name)?.at ?? -Infinity
    return Math.max(this.now() - written, this.agent.clock.monotonic() - this.#beatAt)
  }

  /** A keeper's presence, unless it has stopped, has long been silent, or vanished while it had Hermit. */
  presenceOf(agent: string): LineOf<'HOST_HEARTBEAT'>['data'] | undefined {
    const beat = this.heartbeatOf(agent)
    if (!beat?.data.state || this.now() - beat.at > 2.5 * heartbeatEvery(beat.data.present)) return undefined
    const vanished = beat.data.state === 'HOLDING' && this.story.lastVisits.get(agent)?.departure === 'abrupt'
    return vanished ? undefined : beat.data
  }

  candidates(): Candidate[] {
    return this.ledger.members.map((agent) => ({
      agent,
      available: this.presenceOf(agent)?.available ?? false,
      lastVisit: this.story.lastVisits.get(agent)?.index ?? -1,
    }))
  }
}
