import { definePlugin } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'

const plugin = definePlugin({
  name: 'bot',
  setup(agent) {
    agent.command('order', { concurrency: 'thread' }, async (ctx) => {
      await ctx.step('menu', () => 'tea')
      await ctx.reply(`Got ${(await ctx.ask('Which?'))?.request}`)
    })
  },
})

test.each([
  ['in its thread', true],
  ['beside it', false],
])('a question whose id a crash has lost takes an answer %s', async (_where, inThread) => {
  const world = createWorld()
  const bot = await world.start(plugin)
  const ada = world.person('ada')
  world.switch.onMessage(({ body }) => body === 'Which?' && bot.crash())
  await ada.say('@bot order')
  await ada.say('tea', { thread: inThread ? bot.messages[0].id : undefined })
  await bot.restart()
  await world.advance('15s')
  expect(bot.posts).toEqual(['Which?', 'Got tea'])
})
