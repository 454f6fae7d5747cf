import type { HttpRequest, HttpResponse, Network, Socket, SocketListener } from '../../framework/switch/wire/network.ts'

/** One agent's way to Switch, which can be cut as a lost Wi-Fi would cut it. */
export class Line implements Network {
  #up = new AbortController()

  constructor(private readonly network: Network) {}

  cut(): void {
    this.#up.abort(Object.assign(new Error('The check cut the connection.'), { code: 'ECONNRESET' }))
  }

  restore(): void {
    if (this.#up.signal.aborted) this.#up = new AbortController()
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    this.#up.signal.throwIfAborted()
    return this.network.request({ ...request, signal: AbortSignal.any([request.signal, this.#up.signal]) })
  }

  connect(url: string, headers: Record<string, string>, listener: SocketListener): Socket {
    const { signal } = this.#up
    signal.throwIfAborted()
    const socket = this.network.connect(url, headers, listener)
    signal.addEventListener('abort', () => socket.close())
    return socket
  }
}
