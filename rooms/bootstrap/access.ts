import { z } from 'zod'
import { type Clock, systemClock } from '../../framework/base/clock.ts'
import { hasCode } from '../../framework/base/errors.ts'
import { SwitchClient } from '../../framework/switch/client.ts'
import { registerAgent } from '../../framework/switch/register.ts'
import { Http, type HttpOptions } from '../../framework/switch/wire/http.ts'
import type { Network } from '../../framework/switch/wire/network.ts'
import { notSwitch, SwitchError } from '../../framework/switch/wire/refusals.ts'
import type { Project } from '../project.ts'
import { Gateway } from './gateway.ts'
import { KeyDoor } from './key-door.ts'
import type { Profile } from './state.ts'

export interface Connection {
  clock?: Clock
  network?: Network
}

export type Site = Pick<Project, 'manifest' | 'server' | 'home' | 'secrets'>

/** Fails, before any secret is sent, unless Switch's agent API answers at `server`. */
export async function checkHealth(server: string, connection: Connection = {}): Promise<void> {
  const http = new Http({ server, ...connection })
  await http.json('GET', '/health', z.object({ status: z.string() })).catch((error) => {
    const elsewhere = notSwitch('GET /health')
    // Far likelier another service than a changed Switch.
    if (hasCode(error, 'unexpected_answer')) throw new SwitchError('not_switch', error.reason, elsewhere.fix)
    throw hasCode(error, 'not_found', 'unauthorized', 'refused') ? elsewhere : error
  })
}

/** Everything that this machine can open Switch with. */
export class Access {
  readonly clock: Clock
  readonly #doors = new Map<string, KeyDoor>()

  private constructor(
    readonly site: Site,
    private readonly connection: Omit<HttpOptions, 'server' | 'key'>,
    readonly gateway: Gateway | undefined,
    /** What Switch has said in a shape that could not be read. */
    readonly warnings: Set<string>,
  ) {
    this.clock = connection.clock ?? systemClock
  }

  static async open(site: Site, { clock, network }: Connection = {}): Promise<Access> {
    const { server, secrets, home } = site
    const warnings = new Set<string>()
    const connection = { clock, network, onWarning: (warning: string): void => void warnings.add(warning) }
    // Keys from another server are refused before anything is asked of this one.
    home.credentials()
    await checkHealth(server, connection)
    const gateway = secrets.gateway && (await Gateway.login(new Http({ server, ...connection }), secrets.gateway))
    return new Access(site, connection, gateway, warnings)
  }

  door(agent: string): KeyDoor {
    const stored = this.site.home.credentials().agents[agent]
    if (!stored) throw new SwitchError('unauthorized', `This machine has no key for ${agent}.`, 'Run bootstrap again.')
    const options = { server: this.site.server, key: stored.apiKey, agentId: stored.id, ...this.connection }
    const door = this.#doors.get(stored.apiKey) ?? new KeyDoor(new SwitchClient(options))
    this.#doors.set(stored.apiKey, door)
    return door
  }

  /** Registers an agent and stores its key. `replace` lets it take the name over from an earlier key. */
  async register(name: string, profile: Profile, replace: boolean): Promise<void> {
    const { server, secrets } = this.site
    const { description = name, displayName, icon } = profile
    const registration = {
      server,
      registrationToken: secrets.registrationToken ?? '',
      name,
      description,
      displayName,
      icon,
    }
    await this.storeKey(name, () => registerAgent({ ...registration, overwrite: replace, ...this.connection }))
  }

  storeKey(name: string, issue: () => Promise<{ id: string; apiKey: string }>): Promise<void> {
    return this.recorded('agents', name, async () => {
      const agent = await issue()
      this.site.home.updateCredentials(({ agents }) => Object.assign(agents, { [name]: agent }))
    })
  }

  /** Keeps a note of a request until its outcome is known, so that the run after a crash can finish it. */
  async recorded(kind: 'agents' | 'rooms', name: string, request: () => Promise<void>): Promise<void> {
    const { home } = this.site
    const earlier = home.begun()[kind].get(name)
    home.markBegun(kind, name, this.clock.now())
    try {
      await request()
    } catch (error) {
      if (error instanceof SwitchError && !error.uncertain) home.markBegun(kind, name, earlier)
      throw error
    }
    home.markBegun(kind, name, undefined)
  }
}
