import { z } from 'zod'
import { sleep } from '../../framework/base/clock.ts'
import { ConfigError, hasCode, SwitchAgentsError } from '../../framework/base/errors.ts'
import type { Answer, Http, RequestOptions } from '../../framework/switch/wire/http.ts'
import { parseJson, SwitchError } from '../../framework/switch/wire/refusals.ts'
import { optional } from '../../framework/switch/wire/shape.ts'
import type { GatewayLogin } from '../env.ts'
import { suggest } from '../manifest/faults.ts'
import { valueAt } from '../manifest/tree.ts'
import { CREATE_TIMEOUT, named } from './wire.ts'

/** How long one request waits for a busy gateway. */
const PATIENCE = 30_000
const FOREIGN_ORIGIN = /come from Switch/

const workspaces = z.array(named.extend({ slug: z.string() }))

/** A person's login at the gateway, in one workspace. */
export class Session {
  version: string | undefined
  userId: string | undefined
  /** The slugs of the account's workspaces. A server without workspaces has none. */
  workspaces: string[] = []
  readonly #headers: Record<string, string> = {}

  private constructor(private readonly http: Http) {}

  static async open(http: Http, login: GatewayLogin): Promise<Session> {
    const session = new Session(http)
    await session.#signIn(login)
    await session.#enterWorkspace(login)
    return session
  }

  /** `recover` is asked before each repeat, and may give what the earlier request made after all. */
  call<T>(
    method: string,
    path: string,
    schema: z.ZodType<T>,
    json?: object,
    recover?: () => Promise<T | undefined>,
  ): Promise<T> {
    return this.#patiently(() => this.http.json(method, `/gateway${path}`, schema, this.#options(json)), recover)
  }

  async #signIn({ email, password }: GatewayLogin): Promise<void> {
    const refused = new SwitchAgentsError(
      'bad_login',
      `The gateway refused the login of ${email}.`,
      'Check SWITCH_GATEWAY_EMAIL and SWITCH_GATEWAY_PASSWORD, and that the server allows password logins.',
    )
    const { origin } = new URL(this.http.server)
    const isForeign = (error: unknown): boolean => error instanceof SwitchError && FOREIGN_ORIGIN.test(error.reason)
    const attempt = (): Promise<Answer> => this.#takeCookie('/auth/login', { email, password })
    const { bytes } = await attempt()
      .catch((error) => {
        if (!isForeign(error)) throw error
        // Switch refuses an Origin that it has not been told is its own, so one is sent only where none will not do.
        this.#headers.origin = origin
        return attempt()
      })
      .catch((error) => {
        if (!isForeign(error)) throw hasCode(error, 'unauthorized', 'forbidden', 'refused') ? refused : error
        const fix = "Set the server's GATEWAY_PUBLIC_URL to that, or SWITCH_URL to the address that it has there."
        throw new SwitchAgentsError('bad_login', `The gateway does not know ${origin} as its own address.`, fix)
      })
    if (!this.#headers.cookie) throw refused
    const user = parseJson(bytes.toString())
    this.userId = z.string().safeParse(valueAt(user, ['id'])).data
    this.version = z.string().safeParse(valueAt(user, ['server', 'version'])).data
    this.http.answers.version = this.version
  }

  async #enterWorkspace({ email, workspace }: GatewayLogin): Promise<void> {
    const tenants = await this.call('GET', '/tenants', optional(workspaces, 'no workspace can be chosen')).catch(
      (error) => {
        if (hasCode(error, 'not_found')) return undefined
        throw error
      },
    )
    this.workspaces = tenants?.map(({ slug }) => slug) ?? []
    if (workspace === undefined) {
      if (!tenants || tenants.length === 1) return
      // A login starts in the workspace that was chosen last. With none, every call is refused.
      await this.call('GET', '/auth/me', z.unknown()).catch((error) => {
        if (!hasCode(error, 'conflict', 'forbidden')) throw error
        if (tenants.length > 1) throw this.wrongWorkspace(`${email} has several workspaces.`)
        throw new ConfigError(
          'no_workspace',
          `${email} is in no workspace.`,
          "Accept an invitation from a workspace's admin.",
        )
      })
      return
    }
    const wanted = workspace.toLowerCase()
    const [chosen, namesake] =
      [
        tenants?.filter(({ id, slug }) => [id, slug].includes(wanted)),
        tenants?.filter(({ name }) => name.toLowerCase() === wanted),
      ].find((matches) => matches?.length) ?? []
    if (namesake) throw this.wrongWorkspace(`Several workspaces are named ${workspace}.`)
    if (!chosen) {
      const fix = tenants?.length ? suggest(wanted, this.workspaces) : 'Unset SWITCH_GATEWAY_WORKSPACE.'
      throw new ConfigError('no_workspace', `${email} has no workspace named ${workspace} on this server.`, fix)
    }
    await this.#takeCookie(`/tenants/${chosen.id}/switch`)
  }

  wrongWorkspace(reason: string): ConfigError {
    const fix =
      this.workspaces.length > 1
        ? `Set SWITCH_GATEWAY_WORKSPACE to the one that the registration token is from: ${this.workspaces.join(', ')}.`
        : 'Log in with an account of the workspace that the registration token is from.'
    return new ConfigError('no_workspace', reason, fix)
  }

  async #takeCookie(path: string, json?: object): Promise<Answer> {
    const answer = await this.#patiently(() => this.http.request('POST', `/gateway${path}`, this.#options(json)))
    const cookies = [answer.headers['set-cookie'] ?? []].flat().map((cookie) => cookie.split(';')[0])
    if (cookies.length > 0) this.#headers.cookie = cookies.join('; ')
    return answer
  }

  #options(json: object | undefined): RequestOptions {
    return { json, headers: { ...this.#headers }, timeout: json ? CREATE_TIMEOUT : undefined }
  }

  async #patiently<T>(request: () => Promise<T>, recover?: () => Promise<T | undefined>): Promise<T> {
    const { clock } = this.http
    const deadline = clock.now() + PATIENCE
    for (;;) {
      try {
        return await request()
      } catch (error) {
        const wait = error instanceof SwitchError && error.code === 'throttled' ? error.retryAfter : undefined
        if (!wait || clock.now() + wait > deadline) throw error
        await sleep(clock, wait)
      }
      const made = await recover?.()
      if (made) return made
    }
  }
}
