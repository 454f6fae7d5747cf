import type { Clock } from '../../framework/base/clock.ts'
import { messageOf } from '../../framework/base/errors.ts'
import type { HttpRequest, HttpResponse, Network, Socket, SocketListener } from '../../framework/switch/wire/network.ts'

type Headers = HttpResponse['headers']

/** A piece of a body, or a socket's frame. */
export interface Piece {
  at: number
  from: 'client' | 'server'
  data: Buffer
}

/** A request with its answer, or a socket with its frames, as it was on the wire: secrets and all. */
export interface Exchange {
  step: string
  /** Milliseconds since the run began. */
  at: number
  /** `SOCKET` for a WebSocket. */
  method: string
  url: string
  headers: Headers
  answer?: { status: number; headers: Headers }
  pieces: Piece[]
  /** Why it broke off, or a socket's close code. */
  end?: string | number
}

/** A network that keeps what passes through it, in memory. */
export class Recorder implements Network {
  readonly exchanges: Exchange[] = []
  readonly #startedAt: number
  #step = ''

  constructor(
    private readonly network: Network,
    private readonly clock: Clock,
  ) {
    this.#startedAt = clock.monotonic()
  }

  begin(step: string): void {
    this.#step = step
  }

  /** A sentence about this step's last exchange that went wrong, with a space before it. Empty if none did. */
  lastFailure(): string {
    const failed = this.exchanges.findLast(
      ({ step, url, answer, end }) =>
        // Servers before 0.12.4 have neither of these, which is how they are told.
        step === this.#step && !/\/(version|ops)$/.test(url) && (answer ? answer.status >= 400 : end !== undefined),
    )
    if (!failed) return ''
    const { method, url, answer, end } = failed
    const what = `${method === 'SOCKET' ? 'The WebSocket' : method} ${new URL(url).pathname}`
    return ` ${what} ${answer ? `was answered with ${answer.status}` : `broke off (${end})`}.`
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    const exchange = this.#open(request.method, request.url, request.headers)
    const sent = typeof request.body === 'object' ? [...request.body] : request.body
    if (sent !== undefined) this.#add(exchange, 'client', typeof sent === 'string' ? sent : Buffer.concat(sent))
    const { status, headers, body } = await this.network
      .request({ ...request, body: sent })
      .catch((error) => brokenOff(exchange, error))
    exchange.answer = { status, headers }
    return { status, headers, body: this.#copy(body, exchange) }
  }

  connect(url: string, headers: Record<string, string>, listener: SocketListener): Socket {
    const exchange = this.#open('SOCKET', url, headers)
    const socket = this.network.connect(url, headers, {
      onMessage: (text) => {
        this.#add(exchange, 'server', text)
        listener.onMessage(text)
      },
      onClose(code, reason) {
        exchange.end = code
        listener.onClose(code, reason)
      },
    })
    return {
      send: (text) => {
        this.#add(exchange, 'client', text)
        socket.send(text)
      },
      close: () => socket.close(),
    }
  }

  async *#copy(body: HttpResponse['body'], exchange: Exchange): HttpResponse['body'] {
    try {
      for await (const chunk of body) {
        this.#add(exchange, 'server', chunk)
        yield chunk
      }
    } catch (error) {
      brokenOff(exchange, error)
    }
  }

  #open(method: string, url: string, headers: Headers): Exchange {
    const exchange = { step: this.#step, at: this.#elapsed(), method, url, headers, pieces: [] }
    this.exchanges.push(exchange)
    return exchange
  }

  #add({ pieces }: Exchange, from: Piece['from'], data: string | Uint8Array): void {
    pieces.push({ at: this.#elapsed(), from, data: Buffer.from(data) })
  }

  #elapsed(): number {
    return Math.round(this.clock.monotonic() - this.#startedAt)
  }
}

function brokenOff(exchange: Exchange, error: unknown): never {
  const { code } = Object(error)
  exchange.end = typeof code === 'string' ? code : messageOf(error)
  throw error
}
