import type { AgentOptions, Surroundings } from '../api/options.ts'
import type { Room } from '../api/room.ts'
import { backoff, sleep } from '../base/clock.ts'
import { milliseconds } from '../base/duration.ts'
import { hasCode } from '../base/errors.ts'
import { Directory } from '../core/directory.ts'
import type { Core } from '../core/needs.ts'
import { Roles } from '../core/roles.ts'
import { Dispatcher } from '../dispatch/dispatcher.ts'
import { LoopGuard } from '../dispatch/loop-guard.ts'
import { Asks } from '../dispatch/questions.ts'
import { Scheduler } from '../dispatch/scheduler.ts'
import { Commands } from '../plugin/commands.ts'
import { createRoom } from '../plugin/create-room.ts'
import { Handling } from '../plugin/handler-chain.ts'
import { Router } from '../plugin/router.ts'
import { Addressing } from '../receive/addressing.ts'
import { Intake } from '../receive/intake.ts'
import { Reader } from '../receive/reader.ts'
import { REMEMBERED, Reconciler } from '../receive/reconciler.ts'
import { Outbox } from '../send/outbox.ts'
import { OwnPosts } from '../send/own-posts.ts'
import { checkMessageLength } from '../send/split.ts'
import type { Entry } from '../store/entry.ts'
import { Inbox } from '../store/inbox-table.ts'

const PRUNE_EVERY = 600_000
const REPLAYS_EVERY = 2_000

/**
 * The parts of one agent, wired together:
 *
 *     reader, reconciler → intake → inbox → dispatcher → handling → plugins → outbox
 */
export class Runtime {
  readonly router = new Router()
  readonly handlerTimeout: number
  readonly commands: Commands
  readonly inbox: Inbox
  readonly directory: Directory
  readonly roles: Roles
  readonly intake: Intake
  readonly reconciler: Reconciler
  readonly reader: Reader
  readonly outbox: Outbox
  readonly handling: Handling
  readonly dispatcher: Dispatcher
  readonly scheduler: Scheduler
  readonly #addressing: Addressing
  readonly #messageLength: number
  readonly #rooms = new Map<string, Room>()

  constructor(
    readonly core: Core,
    readonly options: AgentOptions,
    surroundings: Surroundings,
  ) {
    const dispatch = (entries: Entry[]): void => this.dispatcher.enqueue(entries)
    const lastSeq = (): number => this.inbox.arrivals.lastSeq
    const ownPosts = new OwnPosts(core)
    this.handlerTimeout = milliseconds(options.handlerTimeout ?? '30s')
    this.#messageLength = checkMessageLength(options.messageLength)
    this.commands = new Commands(core.name)
    this.inbox = new Inbox(core.database)
    this.inbox.open()
    this.directory = new Directory(core, options.rooms)
    this.roles = new Roles(core, this.directory, surroundings.roleRenewal)
    this.#addressing = new Addressing(core, (room) => this.roles.heldIn(room))
    this.intake = new Intake(core, this.inbox, this.directory, this.#addressing, dispatch)
    this.reconciler = new Reconciler(
      core,
      this.directory,
      this.intake,
      ownPosts,
      milliseconds(options.reconcileEvery ?? '1m'),
    )
    this.reader = new Reader(core, this.intake, this.reconciler, { ...options, pollWait: surroundings.pollWait })
    this.outbox = new Outbox(core, this.directory, ownPosts, (room) => this.reconciler.noteActivity(room))
    this.scheduler = new Scheduler(core, this.inbox, dispatch)
    this.handling = new Handling(
      core,
      this.directory,
      this.router,
      new LoopGuard(core, lastSeq, options.loopGuard ?? true),
      { client: core.client, asks: new Asks(core, lastSeq), room: (id) => this.room(id) },
      { catchUp: milliseconds(options.catchUp ?? '24h'), handlerTimeout: this.handlerTimeout },
    )
    this.dispatcher = new Dispatcher(core, this.inbox, {
      decide: (entry) => this.handling.decide(entry),
      // A room's history says where its backlog ends, and the last process's posts come before any new ones.
      opens: async (lane) =>
        // Only a room's own lane has neither a schedule's slash nor an interrupt's space.
        /[/ ]/.test(lane) || Promise.all([this.directory.whenMarked(lane), this.outbox.flushed(lane)]),
    })
  }

  room(name: string): Room {
    const room = this.#rooms.get(name) ?? createRoom(this.core, this.directory, this.outbox, name, this.#messageLength)
    this.#rooms.set(name, room)
    return room
  }

  /** Starts reading, and resolves when the agent is first online and has checked every room's history. */
  async connect(): Promise<void> {
    const { clock, connection, random, signal } = this.core
    this.reader.run().catch(this.core.fail)
    this.outbox.resume()
    for (let failures = 0, isCaughtUp = false; !isCaughtUp; failures++) {
      await connection.whenOnline(signal)
      isCaughtUp = await this.reconciler.catchUp().then(
        () => true,
        (error) => {
          if (hasCode(error, 'unexpected_answer')) throw error
          return sleep(clock, error.retryAfter ?? backoff(failures, random), signal).then(() => false)
        },
      )
    }
    // A check that fails is tried again by the reconciler itself.
    connection.changes.add((online) => online && this.reconciler.catchUp().catch(() => {}))
  }

  /** A room that a plugin has named might otherwise first be missed days later, when a schedule posts there. */
  warnOfUnknownRooms(): void {
    for (const name of this.#rooms.keys()) {
      if (!this.directory.find(name)) this.core.log.warn(this.directory.unknown(name).message)
    }
  }

  /** Starts handling events. */
  dispatch(): void {
    this.dispatcher.start()
    this.scheduler.start()
    this.#repeat(PRUNE_EVERY, () => this.#prune())
    // `switch-agents replay` marks events in the file from another process.
    if (this.options.home) this.#repeat(REPLAYS_EVERY, () => this.takeReplays())
  }

  takeReplays(): void {
    this.dispatcher.enqueue(this.inbox.takeReplays())
  }

  #prune(): void {
    const before = this.core.clock.now() - REMEMBERED
    this.core.database.transaction(() => {
      this.inbox.prune(Object.fromEntries(this.directory.all.map(({ id, floor = 0 }) => [id, floor])), before)
      this.outbox.prune(before)
      this.#addressing.prune()
    })
  }

  #repeat(interval: number, work: () => void): void {
    const loop = async (): Promise<never> => {
      for (;;) {
        work()
        await sleep(this.core.clock, interval, this.core.signal)
      }
    }
    loop().catch(this.core.fail)
  }
}
