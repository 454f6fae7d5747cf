import { ConfigError, stopped } from '../base/errors.ts'
import type { Logger } from '../base/log.ts'
import type { WebServer } from '../web/server.ts'
import type { WebOptions } from '../web/types.ts'

type Callback = () => unknown

/** What plugins have asked to be started and stopped with the agent. */
export class Registrations {
  readonly onStart: Callback[] = []
  readonly onStop: Callback[] = []
  readonly webServers: WebServer[] = []
  readonly #stopping = new AbortController()
  readonly stopping = this.#stopping.signal
  phase: 'setup' | 'connecting' | 'started' = 'setup'

  beginStopping(): void {
    this.#stopping.abort(stopped())
  }

  checkInSetup(what: string): void {
    if (this.phase === 'setup') return
    throw new ConfigError('too_late', `${what} was added after the agent started.`, "Add it in the plugin's `setup`.")
  }

  async addWeb(options: WebOptions, log: Logger): Promise<WebServer> {
    this.checkInSetup('A web server')
    const { WebServer } = await import('../web/server.ts')
    const server = new WebServer(options, log)
    this.webServers.push(server)
    return server
  }
}
