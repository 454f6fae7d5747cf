import type { Runtime } from '../agent/wiring.ts'
import type { Role } from '../api/room.ts'
import type { Clock, Random } from '../base/clock.ts'
import type { Logger } from '../base/log.ts'
import { Run } from '../dispatch/attempt.ts'
import type { Lifecycle } from '../plugin/registrations.ts'
import type { Database } from '../store/database.ts'
import { StoredValues } from '../store/store.ts'
import type { SwitchClient } from '../switch/client.ts'
import type { Message } from '../switch/messages/events.ts'

/** What the runtime lends to the features that are built on it. Rooms are given by name, except to `client`. */
export interface Services {
  /** The agent's name. */
  readonly name: string
  readonly clock: Clock
  readonly random: Random
  readonly log: Logger
  readonly client: SwitchClient
  readonly database: Database
  /** Aborts once the agent has stopped, after the `onStop` callbacks. */
  readonly signal: AbortSignal
  readonly online: boolean
  /** Values of one feature, in the agent's file. Writes join the current transaction. */
  values(scope: string): StoredValues
  /** Waits until the rooms are known. Rejects if the agent is in no room of this name. */
  roomId(room: string): Promise<string>
  role(room: string, name: string): Role
  /**
   * Puts `body` in the outbox as it is, at once and in the current transaction. Resolves with the message's id
   * when it has been sent. A post whose signal aborts first, or whose process dies, expires unsent.
   */
  post(room: string, body: string, options?: { signal?: AbortSignal }): Promise<string>
  /**
   * Inside a handler, gives what `make` gave at this point of the event's first run, and whether this is a re-run.
   * Anywhere else it calls `make`. What `make` writes commits with the record.
   */
  once<T>(make: () => T): { value: T; isRerun: boolean }
  /** Calls back inside the inbox's transaction with the room's messages from others, live or recovered, at least once each. */
  onMessages(room: string, listener: (messages: Message[]) => void): void
  onJoin(room: string, listener: () => void): void
  /** Events may have been lost for good in this room. */
  onGap(room: string, listener: () => void): void
  onConnection(listener: (online: boolean) => void): void
  /** Runs once, when the agent is first online and caught up. `ready` waits for it. */
  onStart(callback: () => unknown): void
  /** Runs after the handlers have drained and the plugins have stopped, while the agent can still reach Switch. */
  onStop(callback: () => unknown): void
}

export function createServices(runtime: Runtime, lifecycle: Lifecycle): Services {
  const { core, directory, intake, outbox, reconciler, roles } = runtime
  const { name, clock, random, log, client, database, signal, connection } = core
  return {
    name,
    clock,
    random,
    log,
    client,
    database,
    signal,
    get online() {
      return connection.online
    },
    values: (scope) => new StoredValues(database, scope),
    roomId: (room) => directory.resolve(room),
    role: (room, role) => roles.role(room, role),
    post(room, body, options) {
      const add = (id: string): Promise<string> => Promise.resolve(Run.outside(() => outbox.add(id, { body }, options)))
      const id = directory.find(room)
      return id ? add(id) : directory.resolve(room).then(add)
    },
    once: (make) => Run.current(core)?.once(make) ?? { value: make(), isRerun: false },
    onMessages: (room, listener) =>
      void intake.messages.add((id, messages) => id === directory.find(room) && listener(messages)),
    onJoin: (room, listener) => void intake.joins.add((id) => id === directory.find(room) && listener()),
    onGap: (room, listener) => void reconciler.gaps.add((id) => id === directory.find(room) && listener()),
    onConnection: (listener) => void connection.changes.add(listener),
    onStart: (callback) => lifecycle.onFeatureStart(callback),
    onStop: (callback) => void lifecycle.features.onStop.push(callback),
  }
}
