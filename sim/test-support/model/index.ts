import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { messageOf } from '../../../framework/base/errors.ts'
import { chat } from './chat.ts'
import { messages } from './messages.ts'
import { responses } from './responses.ts'
import type { Answer, ModelApi, ModelRequest, StreamEvent } from './types.ts'

export { CALLS } from './calls.ts'
export { environmentFor, HOMES } from './environment.ts'
export { type Answer, type ModelRequest, TOKENS, type ToolCall } from './types.ts'

/** Decides each answer. `hungUp` aborts when the program closes the request. */
export type Script = (request: ModelRequest, hungUp: AbortSignal) => Answer | Promise<Answer>

export interface ScriptedModel {
  readonly url: string
  /** Everything that was asked, oldest first. */
  readonly requests: ModelRequest[]
  script: Script
  close(): Promise<void>
}

const IMAGE = /"type":"(image|input_image|image_url)"/g

/** A script for one turn: each answer follows the result of the call before it. */
export function steps(...answers: Answer[]): Script {
  return ({ results }) => answers[results.length] ?? 'The script has ended.'
}

/** Serves a script on loopback in place of a language model. */
export async function startModel(script: Script = () => 'Scripted words.'): Promise<ScriptedModel> {
  const server = createServer((incoming, response) => {
    serve(model, incoming, response).catch((error) => refuse(response, 400, messageOf(error)))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const model: ScriptedModel = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [],
    script,
    async close() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
  return model
}

async function serve(model: ScriptedModel, incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const api = [messages, responses, chat].find(({ path }) => path === incoming.url?.split('?')[0])
  if (!api || incoming.method !== 'POST') return refuse(response, 404, 'The scripted model has no such route.')
  const request = requestOf(api, await text(incoming))
  model.requests.push(request)
  const hangUp = new AbortController()
  response.on('close', () => hangUp.abort())
  const answer = await model.script(request, hangUp.signal)
  if (typeof answer !== 'string' && 'status' in answer) return refuse(response, answer.status, answer.message)
  const events = api.stream(answer, randomUUID().replaceAll('-', ''), request.model)
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.map(frame).join(''))
}

function requestOf(api: ModelApi, raw: string): ModelRequest {
  const { model, entries, tools } = api.read(JSON.parse(raw))
  const last = entries.findLastIndex(({ role }) => role === 'user')
  const results = entries.slice(last + 1).flatMap((entry) => (entry.role === 'result' ? entry.text : []))
  const images = raw.match(IMAGE)?.length ?? 0
  return { api: api.name, model, raw, prompt: entries[last]?.text ?? '', results, tools, images }
}

function frame(event: StreamEvent): string {
  if (typeof event === 'string') return `data: ${event}\n\n`
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify({ type: 'error', error: { type: 'invalid_request_error', message } }))
}
