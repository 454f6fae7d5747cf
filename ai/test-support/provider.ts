// A scripted server for OpenAI's Chat Completions API. No model is behind it.
import { once } from 'node:events'
import { serve } from '@hono/node-server'

export const KEY = 'sk-scripted-0123456789'
export const TOKENS = { prompt_tokens: 70, completion_tokens: 30, total_tokens: 100 }

export const refusal = (status, headers = {}, message = 'Not now.') =>
  Response.json({ error: { message, type: 'error', param: null, code: null } }, { status, headers })

/** As the API does, it refuses a tool's call that has no result, and a result that has no call. */
function isPaired(messages) {
  const called = messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id))
  const answered = messages.filter(({ role }) => role === 'tool').map(({ tool_call_id }) => tool_call_id)
  return `${called.sort()}` === `${answered.sort()}`
}

/** `script` gets each request's body, and gives a text, a list of `[tool, input]`, or a `Response`. */
export function scriptedProvider(script, { usage = TOKENS } = {}) {
  const requests = []
  async function answer(body, key, signal) {
    const number = requests.push(body)
    if (key !== `Bearer ${KEY}`) return refusal(401, {}, `Incorrect API key provided: ${key}`)
    if (!isPaired(body.messages)) return refusal(400, {}, "Each 'tool_call_id' needs one tool message.")
    const results = body.messages.filter(({ role }) => role === 'tool').map(({ content }) => content)
    const said = await script({ ...body, results, number, signal })
    if (said instanceof Response) return said
    const isText = typeof said === 'string'
    const calls = isText
      ? undefined
      : said.map(([name, input], index) => ({
          index,
          id: `call_${number}_${index}`,
          type: 'function',
          function: { name, arguments: JSON.stringify(input) },
        }))
    const head = { id: `chatcmpl-${number}`, created: 1_767_614_400, model: body.model }
    const finish_reason = isText ? 'stop' : 'tool_calls'
    if (!body.stream) {
      const message = { role: 'assistant', content: isText ? said : null, tool_calls: calls }
      return Response.json({
        ...head,
        object: 'chat.completion',
        choices: [{ index: 0, message, finish_reason }],
        usage,
      })
    }
    const deltas = isText
      ? said.match(/.{1,3}/gs).map((content) => ({ content }))
      : calls.map((call) => ({ tool_calls: [call] }))
    const chunks = [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
      { choices: [{ index: 0, delta: {}, finish_reason }], usage },
    ].map((chunk) => JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk }))
    const events = [...chunks, '[DONE]'].map((data) => `data: ${data}\n\n`).join('')
    return new Response(events, { headers: { 'content-type': 'text/event-stream' } })
  }
  return {
    requests,
    /** For a provider's `fetch` option. It needs no real time, so it works on the virtual clock. */
    fetch: (_, { body, headers, signal }) =>
      answer(JSON.parse(body), new Headers(headers).get('authorization'), signal),
    async listen(port = 0) {
      const fetch = async (request) =>
        answer(await request.json(), request.headers.get('authorization'), request.signal)
      const server = serve({ fetch, port, hostname: '127.0.0.1', overrideGlobalObjects: false })
      await once(server, 'listening')
      const close = () => new Promise((closed) => server.close(closed).closeAllConnections())
      return { baseURL: `http://127.0.0.1:${server.address().port}/v1`, port: server.address().port, close }
    },
  }
}
