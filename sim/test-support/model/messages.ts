import { z } from 'zod'
import { Content, textOf } from './content.ts'
import { type Entry, type ModelApi, TOKENS } from './types.ts'

const Block = z.object({ type: z.string(), text: z.string().optional(), content: Content })
const Message = z.object({ role: z.string(), content: z.union([z.string(), z.array(Block)]) })
const Body = z.object({
  model: z.string(),
  messages: z.array(Message),
  tools: z.array(z.object({ name: z.string() })).default([]),
})

function entriesOf({ role, content }: z.output<typeof Message>): Entry[] {
  const results = typeof content === 'string' ? [] : content.filter(({ type }) => type === 'tool_result')
  if (results.length > 0) return results.map((result) => ({ role: 'result', text: textOf(result.content) }))
  return [{ role: role === 'user' ? 'user' : 'other', text: textOf(content) }]
}

/** Anthropic's Messages API, which Claude Code speaks. */
export const messages: ModelApi = {
  name: 'messages',
  path: '/v1/messages',
  read(json) {
    const body = Body.parse(json)
    return { model: body.model, entries: body.messages.flatMap(entriesOf), tools: body.tools.map(({ name }) => name) }
  },
  stream(answer, id, model) {
    const [block, delta, stop] =
      typeof answer === 'string'
        ? [{ type: 'text', text: '' }, { type: 'text_delta', text: answer }, 'end_turn']
        : [
            { type: 'tool_use', id: `toolu_${id}`, name: answer.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(answer.input) },
            'tool_use',
          ]
    const usage = { input_tokens: TOKENS.input, output_tokens: 0 }
    return [
      {
        type: 'message_start',
        message: { id: `msg_${id}`, type: 'message', role: 'assistant', model, content: [], usage },
      },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: stop }, usage: { output_tokens: TOKENS.output } },
      { type: 'message_stop' },
    ]
  },
}
