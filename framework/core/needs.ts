import type { Clock, Random } from '../base/clock.ts'
import type { Logger } from '../base/log.ts'
import type { Database } from '../store/database.ts'
import type { SwitchClient } from '../switch/client.ts'
import type { Connection } from './connection.ts'
import type { Counters } from './counters.ts'

/** What every part of one agent's runtime shares. */
export interface Core {
  readonly name: string
  /** When this process started the agent, in epoch milliseconds. */
  readonly startedAt: number
  readonly clock: Clock
  readonly random: Random
  readonly log: Logger
  readonly client: SwitchClient
  readonly database: Database
  readonly connection: Connection
  readonly counters: Counters
  /** Aborts when the agent has stopped. */
  readonly signal: AbortSignal
  /** Stops the agent, because it can no longer keep its promises. */
  fail(error: unknown): void
}
