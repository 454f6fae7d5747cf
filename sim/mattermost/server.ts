// An imitation of Mattermost for tests, enough for Switch's own adapter to connect to.
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { getRequestListener } from '@hono/node-server'
import { type WebSocket, WebSocketServer } from 'ws'
import { restApi } from './api.ts'
import { type Channel, Team, type User } from './team.ts'

export interface Mattermost {
  readonly url: string
  readonly team: Team
  /** Whether a member has a socket open. Until then, what is posted there never reaches Switch. */
  isHeard(channel: Channel): boolean
  close(): Promise<void>
}

interface Session {
  user: User
  sent: number
}

function challengeIn(frame: string): { seq?: number; token: string } {
  try {
    const { action, seq, data } = JSON.parse(frame)
    return { seq, token: action === 'authentication_challenge' ? data.token : '' }
  } catch {
    return { token: '' }
  }
}

/** Serves an empty team on a free loopback port. */
export async function startMattermost(): Promise<Mattermost> {
  const team = new Team()
  const server = createServer(getRequestListener(restApi(team).fetch, { overrideGlobalObjects: false }))
  const sockets = new WebSocketServer({ server, path: '/api/v4/websocket' })
  const sessions = new Map<WebSocket, Session>()
  const listenersOf = (channel: Channel): [WebSocket, Session][] =>
    [...sessions].filter(([, { user }]) => team.members(channel).includes(user))

  sockets.on('connection', (socket) => {
    socket.on('error', () => socket.terminate()).once('close', () => sessions.delete(socket))
    socket.once('message', (frame) => {
      const { seq, token } = challengeIn(String(frame))
      const user = team.bearerOf(token)
      if (!user) return socket.terminate()
      sessions.set(socket, { user, sent: 1 })
      socket.send(JSON.stringify({ event: 'hello', data: {}, broadcast: { user_id: user.id }, seq: 0 }))
      socket.send(JSON.stringify({ status: 'OK', seq_reply: seq }))
    })
  })
  team.on('broadcast', ({ event, data, channel }) => {
    for (const [socket, session] of listenersOf(channel)) {
      socket.send(JSON.stringify({ event, data, broadcast: { channel_id: channel.id }, seq: session.sent++ }))
    }
  })

  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    team,
    isHeard: (channel) => listenersOf(channel).length > 0,
    async close() {
      for (const socket of sockets.clients) socket.terminate()
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}
