import { setImmediate as turnEventLoop } from 'node:timers/promises'
import type { HttpRequest, HttpResponse, Network } from '../../../framework/switch/wire/network.ts'
import { VirtualClock } from '../../../sim/clock.ts'
import { inProcessNetwork } from '../../../sim/in-process.ts'
import { type Dialect, StandIn } from '../../../sim/server/index.ts'
import { DeepCheck, type DeepCheckOptions } from '../index.ts'
import { scratchNames } from '../scratch.ts'
import { textOf } from './wire.ts'

export const names = scratchNames('0a1b2c3d')

/** Stands between the check and the stand-in. `pass` sends a request on. */
export type Meddler = (request: HttpRequest, pass: Network['request']) => Promise<HttpResponse> | undefined

/** A stand-in on a virtual clock, with a chat app and somebody else's agent and room. */
export class Bench {
  readonly clock = new VirtualClock()
  readonly standIn: StandIn
  readonly stop = new AbortController()
  meddle: Meddler | undefined
  /** Changes or drops each frame that a socket receives. */
  onFrame = (text: string): string | undefined => text
  readonly #network: Network

  constructor(dialect: Dialect) {
    this.standIn = new StandIn({ dialect, clock: this.clock })
    this.#network = inProcessNetwork(this.standIn)
    this.standIn.addBridge('Quillon Chat')
    this.standIn.addAgent('payroll_bot')
    this.standIn.addRoom({ name: 'merger-zanzibar', agents: ['payroll_bot'], description: 'Layoffs at Vantablack' })
  }

  /** Runs the check with the gateway login, unless `options` say otherwise. */
  async run(options: Partial<DeepCheckOptions> = {}): Promise<DeepCheck> {
    const { clock, standIn } = this
    const pass = this.#network.request
    const network: Network = {
      request: (request) => this.meddle?.(request, pass) ?? pass(request),
      connect: (url, headers, { onMessage, onClose }) =>
        this.#network.connect(url, headers, {
          onClose,
          onMessage: (text) => [this.onFrame(text) ?? []].flat().forEach(onMessage),
        }),
    }
    const { registrationToken, gatewayLogin: login } = standIn
    const link = { server: 'http://switch.vantablack.test', clock, network }
    const check = new DeepCheck({ ...link, names, registrationToken, login, signal: this.stop.signal, ...options })
    await this.#drive(check.run())
    return check
  }

  /** The names of the server's agents and rooms, as its admin sees them. */
  async contents(): Promise<string[]> {
    const signal = new AbortController().signal
    const send = (method: string, path: string, headers: Record<string, string>, body?: string) =>
      this.#drive(this.#network.request({ method, url: `http://switch.test/gateway${path}`, headers, body, signal }))
    const json = { 'content-type': 'application/json' }
    const { headers } = await send('POST', '/auth/login', json, JSON.stringify(this.standIn.gatewayLogin))
    const cookie = String(headers['set-cookie']).replace(/;.*/, '')
    const listed: { name: string; archived?: boolean }[] = []
    for (const path of ['/agents', '/rooms?include_archived=true'])
      listed.push(...JSON.parse(await textOf(await send('GET', path, { cookie }))))
    return listed.map(({ name, archived }) => (archived ? `${name} (archived)` : name)).sort()
  }

  /** Opening an agent's database takes real turns of the event loop, which `clock.run` does not give. */
  async #drive<T>(work: Promise<T>): Promise<T> {
    let isDone = false
    const finish = (): void => {
      isDone = true
    }
    work.then(finish, finish)
    while (!isDone) {
      await this.clock.advance(250)
      await turnEventLoop()
    }
    return work
  }
}

export const UNTOUCHED = ['merger-zanzibar', 'payroll_bot']

/** The lines that are not `ok`, as the terminal shows them. */
export function remarks({ results }: DeepCheck): string[] {
  return results
    .filter(({ level }) => level !== 'ok')
    .map(({ level, subject, message }) => `${level} ${subject}: ${message}`)
}

export function passed({ results }: DeepCheck): string[] {
  return results.filter(({ level }) => level === 'ok').map(({ subject }) => subject)
}
