import { Alarm } from '../base/alarm.ts'
import { sleep } from '../base/clock.ts'
import { messageOf } from '../base/errors.ts'
import { Listeners } from '../base/listeners.ts'
import type { Services } from './host.ts'
import { groupOf, readRoster } from './roster.ts'

const SHORTEST_PAUSE = 5_000
const LONGEST_PAUSE = 1_800_000

const made = new WeakMap<Services, Map<string, unknown>>()

/** What `make` gave the first time that this agent asked for `key`. */
export function onePerAgent<T>(services: Services, key: string, make: () => T): T {
  const things = made.get(services) ?? new Map<string, unknown>()
  made.set(services, things)
  if (!things.has(key)) things.set(key, make())
  return things.get(key) as T
}

/** Resolves when the agent is online. */
export function whenOnline(services: Services): Promise<void> {
  return new Promise((resolve) => {
    if (services.online) resolve()
    else services.onConnection((online) => online && resolve())
  })
}

export function groupIn(services: Services, room: string): Group {
  return onePerAgent(services, `group ${room}`, () => new Group(services, room))
}

/** The agents whose lines count in a room. Switch sends no event when the roster is edited, so it is polled. */
export class Group {
  members: readonly string[]
  readonly changes: Listeners
  readonly #alarm: Alarm
  #pause = LONGEST_PAUSE
  #asked = 0
  #answered = 0

  constructor(
    private readonly services: Services,
    private readonly room: string,
  ) {
    this.members = services.values('groups').get<string[]>(room) ?? [services.name]
    this.changes = new Listeners((error) => services.log.error({ err: error, room }, 'could not take in a new roster'))
    this.#alarm = new Alarm(services.clock, services.signal)
    services.onJoin(room, () => this.doubt())
    void this.#poll()
  }

  has(agent: string): boolean {
    return this.members.includes(agent)
  }

  /** Reads the roster soon, and often for a while: bootstrap may not have published it yet. */
  doubt(): void {
    this.#pause = 0
    this.#alarm.ring()
  }

  async refresh(): Promise<void> {
    const { services, room } = this
    const turn = ++this.#asked
    const { instructions, agents } = await services.client.roomDetails(await services.roomId(room))
    if (turn < this.#answered) return
    this.#answered = turn
    const members = groupOf(services.name, readRoster(instructions).groups, agents)
    if (members.join() === this.members.join()) return
    this.members = members
    services.values('groups').set(room, members)
    this.changes.emit()
  }

  async #poll(): Promise<void> {
    const { clock, log, signal } = this.services
    await whenOnline(this.services)
    while (!signal.aborted) {
      this.#pause = Math.min(2 * this.#pause + SHORTEST_PAUSE, LONGEST_PAUSE)
      await this.refresh().catch((error) => log.debug({ room: this.room }, `roster not read: ${messageOf(error)}`))
      await sleep(clock, SHORTEST_PAUSE, signal).catch(() => {})
      await this.#alarm.sleep(this.#pause)
    }
  }
}
