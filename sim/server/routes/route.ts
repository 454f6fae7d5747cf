import type { z } from 'zod'
import type { Trait } from '../dialect.ts'
import type { Agent, ApiKey, User } from '../model.ts'
import { forbidden, parseJson, Refusal, type Reply, validate, type WireRequest } from '../wire.ts'
import type { Login, SwitchWorld } from '../world.ts'

/** One request on its way through the server. */
export class Call {
  readonly path: string
  readonly query: Record<string, string>
  readonly key: ApiKey | undefined
  readonly login: Login | undefined
  /** The workspace that the key belongs to, or that the session has chosen. */
  readonly world: SwitchWorld
  /** What the `:name` parts of the route matched. */
  params: Record<string, string> = {}
  /** The client has hung up. */
  gone = false

  constructor(
    readonly server: SwitchWorld,
    readonly request: WireRequest,
  ) {
    const [, path, query] = /^(?:\w+:\/\/[^/]*)?([^?]*)\??(.*)$/s.exec(request.url) ?? []
    this.path = path || '/'
    this.query = query ? Object.fromEntries(new URLSearchParams(query)) : {}
    const { bearer = '' } = this
    const cookie = request.headers.cookie && /(?:^|; *)switch_auth=([^;]*)/.exec(request.headers.cookie)?.[1]
    this.login = server.logins.get(cookie ?? '')
    this.world =
      (server.workspaces.find(({ world }) => world.keys.has(bearer)) ?? this.login?.workspace)?.world ?? server
    this.key = this.world.keys.get(bearer)
  }

  get bearer(): string | undefined {
    const header = this.request.headers.authorization
    return header?.startsWith('Bearer ') ? header.slice(7) : undefined
  }

  /** The key decides who is calling; most routes ignore the agent id in the path. */
  get agent(): Agent {
    if (!this.key?.agent) throw new Refusal(401, 'Not authenticated')
    return this.key.agent
  }

  /** The caller, on the routes that do check the path. */
  get self(): Agent {
    if (this.agent.id !== this.param('agent')) throw forbidden('Not authorized for this agent')
    return this.agent
  }

  get user(): User {
    const { login } = this
    if (!login || login.expiresAt <= this.world.clock.now()) throw new Refusal(401, 'Not authenticated')
    return login.user
  }

  readonly abandoned = (): boolean => this.gone

  param(name: string): string {
    try {
      return decodeURIComponent(this.params[name] ?? '')
    } catch {
      return this.params[name] ?? ''
    }
  }

  body<T>(schema: z.ZodType<T>): T {
    return validate(schema, parseJson(this.request.body))
  }
}

export interface Route {
  method: string
  pattern: RegExp
  /** Unset for a route of every dialect. */
  needs?: Trait
  /** The status that this route gives to what is missing or not possible. */
  invalid: number
  handle(call: Call): Reply | Promise<Reply>
}

/** `line` is a method and a path, as in `GET /agents/:agent`. */
export function route(line: string, handle: Route['handle'], invalid = 404): Route {
  const [method = '', path = ''] = line.split(' ')
  return { method, pattern: new RegExp(`^${path.replace(/:(\w+)/g, '(?<$1>[^/]+)')}$`), invalid, handle }
}

export function onlyWith(needs: Trait, ...routes: Route[]): Route[] {
  return routes.map((each) => ({ ...each, needs }))
}
