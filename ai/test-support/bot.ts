import { definePlugin } from 'switch-agents'
import { durableModel, durableTools, messagesOf, turnOptions } from 'switch-agents/ai'
import { createWorld } from 'switch-agents/testing'
import { KEY, scriptedProvider } from './provider.ts'

export const SDKS = [
  { version: 6, ai: await import('ai-6'), compatible: await import('openai-compatible-2') },
  { version: 7, ai: await import('ai'), compatible: await import('@ai-sdk/openai-compatible') },
]

/** An agent named bot on the stand-in, with the real SDK and provider package in front of a script. */
export async function startBot({ ai, compatible }, script, options = {}) {
  const { handler, tools = () => ({}), guard, model: modelOptions, messages, via = 'generateText', setup } = options
  const provider = scriptedProvider(script, options)
  const model = compatible.createOpenAICompatible({
    name: 'scripted',
    apiKey: KEY,
    supportsStructuredOutputs: true,
    ...((await options.connect?.(provider)) ?? { baseURL: 'http://model.test/v1', fetch: provider.fetch }),
    ...options.provider,
  })('scripted')
  const settings = { system: 'Be brief.' }
  async function usual(ctx) {
    const result = await ai[via]({
      model: durableModel(ctx, model, modelOptions),
      system: settings.system,
      tools: durableTools(ctx, tools(ctx), guard),
      messages: await messagesOf(ctx, messages),
      stopWhen: ai.stepCountIs(5),
      onError: () => {},
    })
    await ctx.reply(await result.text)
  }
  const plugin = definePlugin({
    name: 'bot',
    setup(agent) {
      setup?.(agent, model)
      agent.on('mention', (ctx) => (handler ? handler(ctx, model) : usual(ctx)), turnOptions)
    },
  })
  const world = createWorld(options.world)
  const agent = await world.start(plugin)
  async function restart() {
    agent.crash()
    await agent.restart()
    await world.advance('2s')
  }
  return {
    world,
    agent,
    restart,
    settings,
    requests: provider.requests,
    ada: world.person('ada'),
    bob: world.person('bob'),
  }
}

/** A script that makes these calls, and then says what came of them. */
export const calling =
  (...calls) =>
  ({ results }) =>
    results.length === 0 ? calls : results.join(' | ')
