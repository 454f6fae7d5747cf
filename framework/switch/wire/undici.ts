import { Readable } from 'node:stream'
import { Agent, type Dispatcher, EnvHttpProxyAgent, request, WebSocket } from 'undici'
import type { Network } from './network.ts'

// Time-outs are the caller's. Idle sockets close before the server's own five seconds, so a post never meets a closing one.
const settings = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 3_000, keepAliveMaxTimeout: 3_000 }
const direct = new Agent(settings)
let proxied: Dispatcher | undefined

function dispatcherFor(url: string): Dispatcher {
  if (/^\w+:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/.test(url)) return direct
  proxied ??= new EnvHttpProxyAgent(settings)
  return proxied
}

export const undiciNetwork: Network = {
  async request({ url, body: sent, ...rest }) {
    const options = { ...rest, body: typeof sent === 'object' ? Readable.from(sent, { objectMode: false }) : sent }
    const { statusCode, headers, body } = await request(url, { ...options, dispatcher: dispatcherFor(url) })
    // A body that is aborted before anyone reads it must not become an uncaught error.
    body.on('error', () => {})
    return { status: statusCode, headers, body }
  },

  connect(url, headers, listener) {
    const socket = new WebSocket(url, { headers, dispatcher: dispatcherFor(url) })
    socket.addEventListener('message', ({ data }) => {
      if (typeof data === 'string') listener.onMessage(data)
    })
    socket.addEventListener('close', ({ code, reason }) => listener.onClose(code, reason))
    return socket
  },
}
