import { type Agent, type Ledger, newId, type z } from 'switch-agents'
import type { Favor } from './api-types.ts'
import { defaultHost, type KeeperConfig } from './config.ts'
import type { Prefix } from './ids.ts'
import { Hermit, type Line, type LineOf } from './lines.ts'
import type { Candidate } from './machine.ts'
import { emptyBook, type FiledLines, file } from './story/book.ts'
import { liveFavors } from './story/favors.ts'
import { type Story, storyOf } from './story/story.ts'
import { HOUR, MINUTE } from './time.ts'

/** How often presence is restated when nothing changes. A host is stale after missing two and a half. */
export const heartbeatEvery = (present: boolean): number => (present ? 15 * MINUTE : 2 * HOUR)

export type Data<Type extends Line['type']> = z.input<(typeof Hermit)[Type]['schema']>

/** The group's ledger, and what it says as of now. */
export class Records {
  readonly ledger: Ledger<typeof Hermit, FiledLines>
  #told: { book: FiledLines; length: number; members: string; story: Story } | undefined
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
    })
  }

  /** The same object until something in it changes. */
  get story(): Story {
    const book = this.ledger.state
    const members = this.ledger.members.join()
    if (this.#told?.book !== book || this.#told.length !== book.lines.length || this.#told.members !== members) {
      this.#told = { book, length: book.lines.length, members, story: storyOf(book.lines, this.ledger.members) }
    }
    return this.#told.story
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
