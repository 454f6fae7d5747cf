import { z } from 'zod'
import { Content, textOf } from './content.ts'
import { type Entry, type ModelApi, TOKENS } from './types.ts'

const Body = z.object({
  model: z.string(),
  messages: z.array(z.object({ role: z.string(), content: Content })),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
})
const ROLES: Record<string, Entry['role']> = { user: 'user', tool: 'result' }

/** OpenAI's Chat Completions API, which OpenCode speaks to a compatible provider. */
export const chat: ModelApi = {
  name: 'chat',
  path: '/v1/chat/completions',
  read(json) {
    const body = Body.parse(json)
    return {
      model: body.model,
      entries: body.messages.map(({ role, content }) => ({ role: ROLES[role] ?? 'other', text: textOf(content) })),
      tools: body.tools.map((tool) => tool.function.name),
    }
  },
  stream(answer, id, model) {
    const chunk = { id: `chatcmpl-${id}`, object: 'chat.completion.chunk', created: 0, model }
    const isText = typeof answer === 'string'
    const delta = isText
      ? { content: answer }
      : {
          tool_calls: [
            {
              index: 0,
              id: `call_${id}`,
              type: 'function',
              function: { name: answer.tool, arguments: JSON.stringify(answer.input) },
            },
          ],
        }
    return [
      { ...chunk, choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] },
      {
        ...chunk,
        choices: [{ index: 0, delta: {}, finish_reason: isText ? 'stop' : 'tool_calls' }],
        usage: {
          prompt_tokens: TOKENS.input,
          completion_tokens: TOKENS.output,
          total_tokens: TOKENS.input + TOKENS.output,
        },
      },
      '[DONE]',
    ]
  },
}
