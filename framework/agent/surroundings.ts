import type { Clock, Random } from '../base/clock.ts'
import type { Database } from '../store/database.ts'
import type { Network } from '../switch/wire/network.ts'

/** What the test kit puts in place of the real world. */
export interface Surroundings {
  clock?: Clock
  random?: Random
  network?: Network
  /** An open database that outlives the agent, as a disk would. */
  database?: Database
  /** Simulations of many days stretch these two, in milliseconds. */
  roleRenewal?: number
  pollWait?: number
  /** Takes each web server's request handler, in place of a port being opened. */
  serve?: (port: number, fetch: (request: Request) => Response | Promise<Response>) => void
}
