import { HELD } from '../store/entry.ts'
import { type Listening, listenOn } from '../web/listen.ts'
import { formatMetrics } from './prometheus.ts'
import type { Wiring } from './wiring.ts'

/** Serves `/healthz`, which is 200 only while the agent is online, and `/metrics`. */
export function serveHealth(
  { needs, inbox, outbox }: Wiring,
  { port, host = '127.0.0.1' }: { port: number; host?: string },
): Promise<Listening> {
  return listenOn(port, host, (request, response) => {
    const { online } = needs.connection
    const path = request.url?.split('?')[0]
    if (path === '/healthz') {
      response.writeHead(online ? 200 : 503, { 'content-type': 'application/json' })
      response.end(JSON.stringify({ status: online ? 'online' : 'offline' }))
    } else if (path === '/metrics') {
      const counts = inbox.counts()
      const held = HELD.reduce((sum, status) => sum + (counts[status] ?? 0), 0)
      response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4' })
      response.end(
        formatMetrics(needs.name, needs.counters, {
          online,
          held,
          pending: counts.pending ?? 0,
          unsent: outbox.waiting,
          stalled: needs.watchdog.stalls.length,
        }),
      )
    } else response.writeHead(404).end()
  })
}
