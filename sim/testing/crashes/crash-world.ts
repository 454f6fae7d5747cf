import { setImmediate as realTurn } from 'node:timers/promises'
import { type Duration, milliseconds } from '../../../framework/base/duration.ts'
import type { Network } from '../../../framework/switch/wire/network.ts'
import { seededRandom } from '../../random.ts'
import { isSpeech } from '../messages.ts'
import type { AgentUnderTest } from '../test-agent.ts'
import { TestWorld, type WorldOptions } from '../world.ts'
import { InterruptibleClock } from './clock.ts'
import { snapshot, type Write, watchCommits } from './disk.ts'
import { roomsOf, show } from './outcome.ts'
import { commitPoint, excerpt, isStep, type Point, requestPoint } from './points.ts'

/** Where a run stood when one of the scenario's calls returned. */
export interface Milestone {
  time: number
  /** How many posts and cards there were. */
  shown: number
}

export interface Plan {
  /** The number of the point to crash at. */
  point: number
  /** Those of the run without a crash. */
  milestones: Milestone[]
}

/** Long enough for an event that the crash lost to be found in history. */
const LONGEST_RECOVERY = 120_000
/** An idle agent repeats itself for ever. Between two messages, this many points of one kind stand for the rest. */
const MOST_ALIKE = { commit: 3, request: 1 }

/** A world that lists the points that its agent passes or, given a plan, crashes it at one and hides that from the scenario. */
export class CrashWorld extends TestWorld {
  declare readonly clock: InterruptibleClock
  readonly points: string[] = []
  readonly milestones: Milestone[] = []
  hasCrashed = false
  readonly #reseed: () => void
  readonly #alike = new Map<string, number>()
  #agent: AgentUnderTest | undefined
  #posts = 0
  #lastSaid: string | undefined
  #hasDiverged = false
  /** Set from the crash until the dead process has run as far as it can. */
  #dying: { restore(): void; observed: string } | undefined

  constructor(
    options: WorldOptions,
    private readonly observe: () => unknown,
    private readonly plan?: Plan,
  ) {
    const { seed = 1 } = options
    let random = seededRandom(seed)
    super(options, InterruptibleClock, () => random())
    // A restart draws numbers too. Starting afresh after each call gives people's messages the same ids in every run.
    const seeds = seededRandom(seed + 1)
    this.#reseed = () => {
      random = seededRandom(Math.floor(seeds() * 2 ** 32))
    }
    this.standIn.onMessage((message) => {
      if (!isSpeech(message)) return
      this.#posts++
      this.#alike.clear()
      if (message.senderName === this.#agent?.name) return
      this.#lastSaid = `${message.senderName} said ${excerpt(message.body)}`
    })
  }

  /** The first agent is the one that is crashed. */
  protected override adopt(agent: AgentUnderTest): void {
    super.adopt(agent)
    if (this.#agent) return
    this.#agent = agent
    watchCommits(agent.database, (writes) => this.#committed(writes))
    agent.tap = (network) => this.#tapped(network)
  }

  /** Keeps to the timetable of the run without a crash, and waits for an agent that has fallen behind it. */
  override async advance(duration: Duration): Promise<void> {
    const { clock } = this
    const due = this.plan?.milestones[this.milestones.length]
    const span = milliseconds(duration)
    this.#alike.clear()
    await clock.advance(due ? Math.min(span, Math.max(due.time - clock.monotonic(), 1_000)) : span)
    const limit = clock.monotonic() + LONGEST_RECOVERY
    while (due && this.hasCrashed && !this.#hasDiverged && this.#shown < due.shown) {
      await clock.advance(250)
      this.#hasDiverged = clock.monotonic() >= limit
    }
    this.milestones.push({ time: clock.monotonic(), shown: this.#shown })
    this.#reseed()
  }

  get #shown(): number {
    const rooms = this.#agent ? [...roomsOf(this.#agent).keys()] : []
    return rooms.reduce((count, room) => count + this.standIn.cards(room).length, this.#posts)
  }

  #tapped(network: Network): Network {
    const never = new Promise<never>(() => {})
    return {
      connect: network.connect,
      request: (request) => {
        if (this.#reach(() => requestPoint(request, false), MOST_ALIKE.request)) return never
        const served = (): boolean => this.#reach(() => requestPoint(request, true), MOST_ALIKE.request)
        return network.request(request).then((response) => (served() ? never : response))
      },
    }
  }

  /**
   * Code cannot be stopped between two lines, so a dead process runs on until it needs its clock or network, and its
   * commits are then taken back. Work that it did meanwhile outside itself cannot be: the crash moves to after that.
   */
  #committed(writes: Write[]): void {
    if (!this.#dying) this.#reach(() => commitPoint(writes), MOST_ALIKE.commit)
    else if (writes.some(isStep) || this.#dying.observed !== show(this.observe())) this.#keepDisk()
  }

  #keepDisk(): void {
    if (this.#agent) this.#dying = { restore: snapshot(this.#agent.database), observed: show(this.observe()) }
  }

  /** Says whether the agent has crashed here. */
  #reach(point: () => Point, mostAlike: number): boolean {
    const agent = this.#agent
    if (this.hasCrashed || !agent?.isReady) return false
    const { kind, words } = point()
    const count = (this.#alike.get(kind) ?? 0) + 1
    this.#alike.set(kind, count)
    if (count > mostAlike) return false
    const number = this.points.push(this.#lastSaid ? `${words} (last, ${this.#lastSaid})` : words) - 1
    if (number !== this.plan?.point) return false
    this.hasCrashed = true
    agent.crash()
    this.#keepDisk()
    this.clock.interrupt(async () => {
      await realTurn()
      const dying = this.#dying
      this.#dying = undefined
      // The scenario may have restarted it itself.
      if (agent.process) return
      dying?.restore()
      await agent.restart()
    })
    return true
  }
}
