import { createParser } from 'eventsource-parser'
import { z } from 'zod'
import { hasCode } from '../base/errors.ts'
import type { Answer, Http, RequestOptions } from './wire/http.ts'
import { causeIn, notSwitch, parseJson, SwitchError } from './wire/refusals.ts'

const reply = z.object({
  error: z.object({ message: z.string() }).optional(),
  result: z
    .object({
      isError: z.boolean().optional(),
      content: z.array(z.object({ text: z.string().optional() })).default([]),
      structuredContent: z.record(z.string(), z.unknown()).nullish(),
    })
    .optional(),
})

/**
 * One MCP session, bound to a room if it is given one. It opens on first use, and again after the server has
 * forgotten it (a restart) or unbound it (another session on the same room).
 */
export class McpSession {
  #headers: Promise<Record<string, string>> | undefined
  #nextId = 1

  constructor(
    private readonly http: Http,
    private readonly room?: string,
  ) {}

  async call(name: string, args: object, options: RequestOptions): Promise<unknown> {
    for (let isRetry = false; ; isRetry = true) {
      this.#headers ??= this.#open()
      const opening = this.#headers
      const forget = (): void => {
        if (this.#headers === opening) this.#headers = undefined
      }
      const headers = await opening.catch((error) => {
        forget()
        throw neverSent(error)
      })
      try {
        return await this.#tool(name, args, { ...options, headers })
      } catch (error) {
        const isLost =
          hasCode(error, 'not_connected') || (error instanceof SwitchError && error.status === 404 && !error.fromProxy)
        // Anyone else's 404 may have come after the call was carried out, so it is not made again here.
        if (!isLost || isRetry) throw error
        forget()
      }
    }
  }

  async #open(): Promise<Record<string, string>> {
    const clientInfo = { name: 'switch-agents', version: '1' }
    const params = { protocolVersion: '2025-03-26', capabilities: {}, clientInfo }
    const answer = await this.#send({ id: this.#nextId++, method: 'initialize', params }, {})
    // A proxy's bare success would leave a session that the server never accepts.
    if (!isRpc(lastMessage(answer))) throw notSwitch('initialize')
    const session = answer.headers['mcp-session-id']
    const headers: Record<string, string> = typeof session === 'string' ? { 'mcp-session-id': session } : {}
    const { status, bytes } = await this.#send({ method: 'notifications/initialized' }, { headers })
    if (status !== 202 || bytes.length > 0) throw notSwitch('notifications/initialized', status)
    if (this.room) {
      await this.#tool('connect_to_room', { room_id: this.room, include_general_instructions: false }, { headers })
    }
    return headers
  }

  async #tool(name: string, args: object, options: RequestOptions): Promise<unknown> {
    const request = { id: this.#nextId++, method: 'tools/call', params: { name, arguments: args } }
    const message = lastMessage(await this.#send(request, options))
    // Only Switch's own no says that the call was not carried out.
    if (!isRpc(message)) throw notSwitch(name)
    const { error, result } = this.http.answers.decode(name, reply, message)
    const text = error?.message ?? result?.content.map((part) => part.text ?? '').join('') ?? ''
    if (!result || result.isError) throw operationRefused(name, text)
    const value = result.structuredContent
    if (!value) return parseJson(text) ?? (text || [])
    // MCP wants an object, so the server wraps every other result as `{ result }`.
    return 'result' in value && Object.keys(value).length === 1 ? value.result : value
  }

  #send(message: object, options: RequestOptions): Promise<Answer> {
    return this.http.request('POST', '/mcp/', {
      ...options,
      json: { jsonrpc: '2.0', ...message },
      headers: { accept: 'application/json, text/event-stream', ...options.headers },
    })
  }
}

const isRpc = (message: unknown): boolean => ['jsonrpc', 'result'].some((field) => field in Object(message))

function lastMessage({ headers, bytes }: Answer): unknown {
  let data = bytes.toString()
  if (String(headers['content-type']).includes('event-stream')) {
    const parser = createParser({
      onEvent(event) {
        data = event.data
      },
    })
    parser.feed(data)
  }
  return parseJson(data)
}

/** A handshake that got no answer has not carried out the operation behind it. */
export function neverSent(error: unknown): unknown {
  if (!(error instanceof SwitchError) || (error.code !== 'no_answer' && error.code !== 'server_error')) return error
  return new SwitchError('unreachable', error.reason, error.fix)
}

/** A failed tool gives prose only, so the few causes that callers act on are told apart by their words. */
function operationRefused(name: string, prose: string): SwitchError {
  const reason = `Switch refused ${name}: ${prose.replace(/^Error calling tool '\w+': /, '').replace(/\.$/, '')}.`
  if (/Not connected to a room/i.test(prose)) return new SwitchError('not_connected', reason, 'Try again.')
  if (/Unknown tool/i.test(prose)) return new SwitchError('not_found', reason, 'Check the name of the operation.')
  const [code, fix] = causeIn(prose) ?? ['refused', 'Correct the request.']
  return new SwitchError(code, reason, fix)
}
