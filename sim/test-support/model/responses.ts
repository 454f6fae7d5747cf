import { z } from 'zod'
import { Content, textOf } from './content.ts'
import { type Entry, type ModelApi, TOKENS, type ToolCall } from './types.ts'

const Tool = z.object({
  type: z.string(),
  name: z.string().optional(),
  tools: z.array(z.object({ name: z.string() })).optional(),
})
const Item = z.object({
  type: z.string().optional(),
  role: z.string().optional(),
  content: Content,
  output: Content,
  tools: z.array(Tool).default([]),
})
const Body = z.object({ model: z.string(), input: z.array(Item), tools: z.array(Tool).default([]) })

function entryOf({ type, role, content, output }: z.output<typeof Item>): Entry {
  if (type?.endsWith('_call_output')) return { role: 'result', text: textOf(output) }
  return { role: role === 'user' ? 'user' : 'other', text: textOf(content) }
}

/** A tool inside a namespace is written `namespace.name`. */
function namesOf({ type, name = type, tools }: z.output<typeof Tool>): string[] {
  return tools ? tools.map((tool) => `${name}.${tool.name}`) : [name]
}

function callOf({ tool, input }: ToolCall, id: string): object {
  const [name, namespace] = tool.split('.').reverse()
  const call = { id: `fc_${id}`, call_id: `call_${id}`, name, namespace }
  return typeof input === 'string'
    ? { ...call, type: 'custom_tool_call', input }
    : { ...call, type: 'function_call', arguments: JSON.stringify(input) }
}

/** OpenAI's Responses API, which Codex speaks. */
export const responses: ModelApi = {
  name: 'responses',
  path: '/v1/responses',
  read(json) {
    const body = Body.parse(json)
    return {
      model: body.model,
      entries: body.input.map(entryOf),
      tools: [body, ...body.input].flatMap(({ tools }) => tools.flatMap(namesOf)),
    }
  },
  stream(answer, id) {
    const item =
      typeof answer === 'string'
        ? { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text: answer }] }
        : callOf(answer, id)
    const usage = {
      input_tokens: TOKENS.input,
      output_tokens: TOKENS.output,
      total_tokens: TOKENS.input + TOKENS.output,
    }
    return [
      { type: 'response.created', response: { id: `resp_${id}` } },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: { id: `resp_${id}`, usage } },
    ]
  },
}
