import type { HttpRequest, HttpResponse, Network, Socket, SocketListener } from '../framework/switch/wire/network.ts'
import type { StandIn } from './server/index.ts'

/** One client's link to a stand-in. */
export interface InProcessNetwork extends Network {
  /** Breaks what is open, as a crash does: both sides notice. New requests are refused. */
  cut(): void
  /** Lets nothing pass, as a partition does: neither side is told, and new requests hang until they are aborted. */
  blackHole(): void
  /** Lets new requests pass. What the black hole caught stays dead. */
  restore(): void
}

interface Line {
  dead: boolean
  cut(): void
}

function networkError(code: 'ECONNREFUSED' | 'ECONNRESET'): Error {
  return Object.assign(new Error(`${code}: no answer from the stand-in`), { code })
}

/** A response body that is written at one end and iterated at the other. */
class Pipe implements AsyncIterable<Uint8Array | string> {
  #chunks: (Uint8Array | string)[] = []
  #ending: { error?: unknown } | undefined
  #wake: (() => void) | undefined
  readonly #abandon: () => void

  constructor(abandon: () => void) {
    this.#abandon = abandon
  }

  write(chunk: Uint8Array | string): void {
    this.#chunks.push(chunk)
    this.#wake?.()
  }

  end(error?: unknown): void {
    this.#ending ??= { error }
    this.#wake?.()
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array | string> {
    try {
      while (this.#chunks.length > 0 || !this.#ending) {
        if (this.#chunks.length > 0) yield* this.#chunks.splice(0)
        else await new Promise<void>((resolve) => (this.#wake = resolve))
      }
      if (this.#ending.error !== undefined) throw this.#ending.error
    } finally {
      if (!this.#ending) this.#abandon()
    }
  }
}

/** A network that calls the stand-in directly, with no sockets and no timers of its own. */
export function inProcessNetwork(standIn: StandIn): InProcessNetwork {
  const lines = new Set<Line>()
  let state: 'open' | 'cut' | 'black hole' = 'open'
  const refuses = (): boolean => state === 'cut' || (state === 'open' && !standIn.isUp)

  function request(sent: HttpRequest): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      const { signal } = sent
      if (signal.aborted) return reject(signal.reason)
      if (refuses()) return reject(networkError('ECONNREFUSED'))
      let hangUp = (): void => {}
      const finish = (error?: unknown): void => {
        lines.delete(line)
        signal.removeEventListener('abort', abort)
        body.end(error)
        if (error === undefined) return
        reject(error)
        if (!line.dead) hangUp()
      }
      const abort = (): void => finish(signal.reason)
      const line: Line = { dead: state === 'black hole', cut: () => finish(networkError('ECONNRESET')) }
      const body = new Pipe(line.cut)
      lines.add(line)
      signal.addEventListener('abort', abort)
      if (line.dead) return
      const whole = typeof sent.body === 'object' ? Buffer.concat([...sent.body]) : sent.body
      hangUp = standIn.front.request(
        { ...sent, body: whole },
        {
          head: (status, headers) => line.dead || resolve({ status, headers, body }),
          write: (chunk) => line.dead || body.write(chunk),
          end: () => line.dead || finish(),
          reset: () => line.dead || line.cut(),
        },
      ).hangUp
    })
  }

  function connect(url: string, headers: Record<string, string>, listener: SocketListener): Socket {
    // Each side hears of the other a moment later, never from inside its own call.
    const soon = (action: () => void): void => void Promise.resolve().then(action)
    const finish = (code: number): void => {
      if (!lines.delete(line)) return
      if (!line.dead) soon(() => exchange?.hangUp())
      soon(() => listener.onClose(code, ''))
    }
    const line: Line = { dead: state === 'black hole', cut: () => finish(1006) }
    const passes = (): boolean => !line.dead && lines.has(line)
    lines.add(line)
    if (refuses()) line.cut()
    const exchange = passes()
      ? standIn.front.socket(
          { method: 'GET', url, headers },
          {
            open() {},
            send: (text) => passes() && soon(() => listener.onMessage(text)),
            close: (code) => passes() && finish(code),
          },
        )
      : undefined
    return { send: (text) => passes() && soon(() => exchange?.receive(text)), close: () => finish(1000) }
  }

  return {
    request,
    connect,
    cut() {
      state = 'cut'
      for (const line of [...lines]) line.cut()
    },
    blackHole() {
      state = 'black hole'
      for (const line of lines) line.dead = true
    },
    restore() {
      state = 'open'
    },
  }
}
