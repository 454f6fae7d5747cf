import { z } from 'zod'
import { checkArguments, inputSchema, operationsOf } from '../operations/index.ts'
import { Invalid, json, plain, Refusal, type Reply, textOf, Uncaught } from '../wire.ts'
import { type Call, type Route, route } from './route.ts'

const Message = z.object({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string(),
  params: z
    .object({
      name: z.string().optional(),
      arguments: z.record(z.string(), z.unknown()).nullish(),
      protocolVersion: z.string().optional(),
    })
    .prefault({}),
})
type Message = z.infer<typeof Message>

const ARGUMENT_FAULTS = {
  unexpected: 'Unexpected keyword argument',
  missing: 'Missing required argument',
  type: 'Input should be of the declared type',
}

const CAPABILITIES = {
  experimental: {},
  logging: {},
  prompts: { listChanged: true },
  resources: { subscribe: false, listChanged: true },
  tools: { listChanged: true },
  extensions: { 'io.modelcontextprotocol/ui': {} },
}

function transportError(status: number, message: string, code = -32600): Reply {
  return json({ jsonrpc: '2.0', id: 'server-error', error: { code, message } }, status)
}

function framed(session: string, id: Message['id'], answer: object): Reply {
  const body = `event: message\r\ndata: ${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\r\n\r\n`
  return { status: 200, headers: { 'content-type': 'text/event-stream', 'mcp-session-id': session }, body }
}

const failure = (text: string): object => ({ content: [{ type: 'text', text }], isError: true })

async function callTool(
  call: Call,
  session: string,
  { name = '', arguments: given }: Message['params'],
): Promise<object> {
  const { world, agent, abandoned } = call
  const operation = operationsOf(world.traits).get(name)
  if (!operation) return failure(`Unknown tool: '${name}'`)
  const checked = checkArguments(operation, given ?? {})
  if (checked.fault) {
    return failure(`1 validation error for call[${name}]\n${checked.names[0]}\n  ${ARGUMENT_FAULTS[checked.fault]}`)
  }
  try {
    const result = await operation.run({ world, agent, abandoned, session, placement: undefined }, checked.input)
    const content = [{ type: 'text', text: JSON.stringify(result) }]
    if (!Array.isArray(result)) return { content, structuredContent: result, isError: false }
    const _meta = { fastmcp: { wrap_result: true } }
    return { _meta, content: result.length > 0 ? content : [], structuredContent: { result }, isError: false }
  } catch (error) {
    if (!(error instanceof Invalid || error instanceof Refusal || error instanceof Uncaught)) throw error
    return failure(`Error calling tool '${name}': ${error.message}`)
  }
}

function parseMessage(call: Call): Message | undefined {
  try {
    return Message.parse(JSON.parse(textOf(call.request.body)))
  } catch {
    return undefined
  }
}

async function answer(call: Call): Promise<Reply> {
  const { world } = call
  const { accept = '', 'mcp-session-id': session } = call.request.headers
  // From 0.31 the door keeps no sessions, so an id outlasts a restart.
  const isKnown = world.traits.storedEvents || world.mcpSessions.has(session ?? '')
  if (session && !isKnown) return transportError(404, 'Session not found')
  if (!accept.includes('application/json') || !accept.includes('text/event-stream')) {
    return transportError(406, 'Not Acceptable: Client must accept both application/json and text/event-stream')
  }
  const message = parseMessage(call)
  if (!message) return transportError(400, 'Parse error', -32700)
  const { id, method, params } = message
  if (method === 'initialize') {
    const opened = session ?? world.hex()
    world.mcpSessions.add(opened)
    const { protocolVersion = '2025-06-18' } = params
    const serverInfo = { name: 'Switch', version: 'stand-in' }
    return framed(opened, id, { result: { protocolVersion, capabilities: CAPABILITIES, serverInfo } })
  }
  if (!session) return transportError(400, 'Bad Request: Missing session ID')
  if (id === undefined)
    return { status: 202, headers: { 'content-type': 'application/json', 'mcp-session-id': session } }
  if (method === 'tools/call') return framed(session, id, { result: await callTool(call, session, params) })
  if (method === 'ping') return framed(session, id, { result: {} })
  if (method !== 'tools/list')
    return framed(session, id, { error: { code: -32602, message: 'Invalid request parameters' } })
  const tools = [...operationsOf(world.traits)].map(([name, each]) => ({
    name,
    description: name,
    inputSchema: inputSchema(each),
  }))
  return framed(session, id, { result: { tools } })
}

export const mcpRoutes: Route[] = [
  route('POST /mcp/', answer),
  route('POST /mcp', () => ({ status: 307, headers: { location: '/mcp/' } })),
  route('DELETE /mcp/', ({ world, request }) =>
    world.mcpSessions.delete(request.headers['mcp-session-id'] ?? '')
      ? plain(200)
      : transportError(404, 'Session not found'),
  ),
]
