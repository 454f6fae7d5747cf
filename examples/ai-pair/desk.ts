import { generateText, stepCountIs, tool } from 'ai'
import { definePlugin, type Plugin, z } from 'switch-agents'
import { durableModel, durableTools, messagesOf, roomTools, turnOptions } from 'switch-agents/ai'
import { modelConfig, modelOf } from './model.ts'

const Refund = z.object({ order: z.number(), euros: z.number().positive() })

/** A crash in the middle of a payment repeats it with the same `key`, which a payment service takes as its idempotency key. */
export type Pay = (refund: z.output<typeof Refund>, key: string) => unknown

export function createDesk(pay?: Pay): Plugin<typeof modelConfig> {
  return definePlugin({
    name: 'desk',
    config: modelConfig,
    setup(agent, config) {
      const model = modelOf(config)
      const send: Pay = pay ?? ((refund) => agent.log.info(refund, 'a sample refund: no money moved'))
      agent.on(
        'mention',
        async (ctx) => {
          const refund = tool({
            description: 'Pays money back for an order.',
            inputSchema: Refund,
            async execute(input, { toolCallId }) {
              await send(input, `${ctx.id} ${toolCallId}`)
              return 'Refunded.'
            },
          })
          const { text } = await generateText({
            model: durableModel(ctx, model),
            system: 'You work at a help desk. Ask the agent "clerk" about an order before you refund it.',
            tools: durableTools(
              ctx,
              { refund, delegate: roomTools(ctx).delegate },
              { approve: ['refund'], timeout: '1h' },
            ),
            messages: await messagesOf(ctx),
            stopWhen: stepCountIs(8),
            abortSignal: ctx.signal,
          })
          await ctx.reply(text || 'I could not finish that.')
        },
        turnOptions,
      )
    },
  })
}

export default createDesk()
