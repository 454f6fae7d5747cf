import { VirtualClock } from '../../clock.ts'
import { inProcessNetwork } from '../../in-process.ts'
import { seededRandom } from '../../random.ts'
import { RELEASES } from '../dialect.ts'
import { type Dialect, StandIn, type StandInOptions } from '../index.ts'
import { type Json, parseFrame } from './recording.ts'

/** A stand-in on a virtual clock, with the agents `ada` and `bob` and the person `pat` in the room `den`. */
export function setUp(dialect: Dialect, seed = 1, options: Partial<StandInOptions> = {}) {
  const clock = new VirtualClock()
  const standIn = new StandIn({ dialect, clock, random: seededRandom(seed), ...options })
  const ada = rawClient(standIn, standIn.addAgent('ada'))
  const bob = rawClient(standIn, standIn.addAgent('bob'))
  const den = standIn.addRoom({ name: 'den', agents: ['ada', 'bob'], roles: { lead: { exclusive: true } } }).id
  const pat = standIn.person('pat')
  pat.join('den')
  const said = () => standIn.messages('den').flatMap(({ byServer, body }) => (byServer ? [] : [body]))
  return { clock, standIn, ada, bob, den, pat, said }
}

/** One agent's requests, written by hand so that these tests do not lean on the framework's client. */
export function rawClient(standIn: StandIn, { id, apiKey }: { id: string; apiKey: string }) {
  const network = inProcessNetwork(standIn)
  const base = `http://stand-in/agents/${id}`
  const authorization = `Bearer ${apiKey}`

  const open = (line: string, body?: object, headers = {}, signal = new AbortController().signal) => {
    const [method = '', path] = line.split(' ')
    return network.request({
      method,
      url: base + path,
      headers: { authorization, ...headers },
      body: JSON.stringify(body),
      signal,
    })
  }

  async function call(...request: Parameters<typeof open>) {
    const { status, headers, body } = await open(...request)
    let text = ''
    for await (const chunk of body) text += chunk
    return { status, headers, body: (text.startsWith('{') ? JSON.parse(text) : text) as Json }
  }

  /** The bodies of the messages that a poll returns, but for greetings. */
  async function poll(seconds = 0): Promise<string[]> {
    const { body } = await call(`GET /events?timeout=${seconds}`)
    return bodies(body.events ?? [])
  }

  /** Opens the dialect's stream or socket, and collects what arrives. */
  function listen(query = '', { pongs = true, overSocket = RELEASES[standIn.dialect].socket } = {}) {
    const search = new URLSearchParams({
      connection_id: 'c1',
      scope: 'all',
      ...Object.fromEntries(new URLSearchParams(query)),
    })
    const seen = {
      frames: [] as Json[],
      unreadable: 0,
      closed: undefined as number | undefined,
      close() {},
      of: (event: string) => seen.frames.filter((frame) => frame?.event === event),
      bodies: () => bodies(seen.of('message').map((frame) => frame.data)),
    }
    const take = (parse: () => Json) => {
      try {
        seen.frames.push(parse())
      } catch {
        seen.unreadable++
      }
    }
    if (overSocket) {
      const socket = network.connect(
        `${base}/connection/ws?${search}`,
        { authorization },
        {
          onMessage(text) {
            take(() => JSON.parse(text))
            if (pongs && text.includes('"ping"')) socket.send('{"type":"pong","cursor":0}')
          },
          onClose: (code) => Object.assign(seen, { closed: code }),
        },
      )
      seen.close = socket.close
    } else {
      const read = async () => {
        const { body } = await open(`GET /events?${search}`, undefined, { accept: 'text/event-stream' })
        for await (const chunk of body) take(() => parseFrame(String(chunk)))
      }
      read()
        .then(
          () => 1000,
          () => 1006,
        )
        .then((closed) => Object.assign(seen, { closed }))
    }
    return seen
  }

  return { id, network, call, poll, listen }
}

function bodies(events: Json[]): string[] {
  return events
    .map((event) => event.payload?.body)
    .filter((body) => body !== undefined && !/^(Hey|Hi|Hello)/.test(body))
}
