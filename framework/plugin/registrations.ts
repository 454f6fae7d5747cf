import type { Lease } from '../api/lease.ts'
import { ConfigError, stopped } from '../base/errors.ts'
import type { Logger } from '../base/log.ts'
import type { WebServer } from '../web/server.ts'
import type { WebOptions } from '../web/types.ts'

type Callback = () => unknown

/** What plugins and features have asked to be started and stopped with the agent. */
export class Lifecycle {
  /** Leases and ledgers start before the plugins that use them, and stop after. */
  readonly features = { onStart: [] as Callback[], onStop: [] as Callback[] }
  readonly plugins = { onStart: [] as Callback[], onStop: [] as Callback[] }
  readonly webServers: WebServer[] = []
  readonly #leases = new Map<string, Lease>()
  readonly #stopping = new AbortController()
  readonly stopping = this.#stopping.signal
  phase: 'setup' | 'connecting' | 'started' = 'setup'

  constructor(private readonly onError: (error: unknown) => void) {}

  beginStopping(): void {
    this.#stopping.abort(stopped())
  }

  checkInSetup(what: string): void {
    if (this.phase === 'setup') return
    throw new ConfigError('too_late', `${what} was added after the agent started.`, "Add it in the plugin's `setup`.")
  }

  onFeatureStart(callback: Callback): void {
    if (this.phase === 'started') Promise.resolve().then(callback).catch(this.onError)
    else this.features.onStart.push(callback)
  }

  /** An agent is one member of a lease, however many times it asks for it. */
  lease(key: string, create: () => Lease): Lease {
    const lease = this.#leases.get(key) ?? create()
    this.#leases.set(key, lease)
    return lease
  }

  async addWeb(options: WebOptions, log: Logger): Promise<WebServer> {
    this.checkInSetup('A web server')
    const { WebServer } = await import('../web/server.ts')
    const server = new WebServer(options, log)
    this.webServers.push(server)
    return server
  }
}
