import { EventSourceParserStream } from 'eventsource-parser/stream'
import type { Refusal, Routes, StreamEvent } from '../../agents/keeper/api-types.ts'
import { SwitchAgentsError } from '../../framework/base/errors.ts'

type Body<Route extends keyof Routes> = Routes[Route] extends { body?: infer Body } ? Body : never

/** Calls one keeper's loopback API, over a socket or straight into its handler. A refusal rejects with its code. */
export class KeeperClient {
  constructor(
    readonly url: string,
    private readonly send: (request: Request) => Response | Promise<Response> = fetch,
  ) {}

  async call<Route extends keyof Routes>(
    route: Route,
    { id = '', body }: { id?: string; body?: Body<Route> } = {},
  ): Promise<Routes[Route]['answer']> {
    const [method, path = ''] = route.split(' ')
    const headers = { host: new URL(this.url).host, 'content-type': 'application/json' }
    const response = await this.send(
      new Request(this.url + path.replace(':id', id), { method, headers, body: body && JSON.stringify(body) }),
    )
    const answer = await response.json()
    if (response.ok) return answer
    const { code, error } = answer as Refusal
    throw new SwitchAgentsError(code, `${route} was refused.`, error)
  }

  /** Resolves once the stream is open, and calls back with each event until it ends. */
  async listen(onEvent: (event: StreamEvent) => void): Promise<void> {
    const { body } = await this.send(new Request(`${this.url}/v1/events`))
    const events = new WritableStream({ write: ({ data }) => onEvent(JSON.parse(data)) })
    const parsed = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())
    parsed?.pipeTo(events).catch(() => {})
  }
}
