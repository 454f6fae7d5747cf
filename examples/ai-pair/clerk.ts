import { generateText, stepCountIs, tool } from 'ai'
import { definePlugin, z } from 'switch-agents'
import { durableModel, durableTools, messagesOf, turnOptions } from 'switch-agents/ai'
import { modelConfig, modelOf } from './model.ts'

const SAMPLE_ORDERS = [
  { order: 1001, item: 'teapot', euros: 40, state: 'arrived broken' },
  { order: 1002, item: 'two cups', euros: 18, state: 'on its way' },
]

const findOrder = tool({
  description: 'Looks up an order by its number.',
  inputSchema: z.object({ order: z.number() }),
  execute: ({ order }) => SAMPLE_ORDERS.find((each) => each.order === order) ?? 'There is no such order.',
})

export default definePlugin({
  name: 'clerk',
  config: modelConfig,
  setup(agent, config) {
    const model = modelOf(config)
    agent.on(
      'mention',
      async (ctx) => {
        const { text } = await generateText({
          model: durableModel(ctx, model),
          system: 'You answer questions about orders, in one sentence.',
          tools: durableTools(ctx, { findOrder }),
          messages: await messagesOf(ctx),
          stopWhen: stepCountIs(4),
          abortSignal: ctx.signal,
        })
        await ctx.reply(text || 'I could not find out.')
      },
      turnOptions,
    )
  },
})
