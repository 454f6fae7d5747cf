import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'
import { conversation } from '../test-support/conversation.ts'

test('`allow` and filters may be async, and each is asked once', async () => {
  const asked = []
  const { ada } = await conversation((agent) => {
    agent.command('wipe', { allow: async () => false }, (ctx) => ctx.reply('Wiped.'))
    const filter = async ({ request }) => asked.push(request) && request === 'hello'
    agent.on('mention', filter, (ctx) => ctx.reply('Hello.'))
  })
  expect(await ada.say('@bot wipe')).toEqual([expect.stringContaining('may not run')])
  expect(await ada.say('@bot hello')).toEqual(['Hello.'])
  expect(await ada.say('@bot what')).toEqual([expect.stringContaining("don't know that command")])
  expect(asked).toEqual(['wipe', 'hello', 'what'])
})

test("the agent's middleware wraps every plugin once, sees answers, adds fields, and can refuse", async () => {
  const audit = []
  const guard = {
    name: 'guard',
    setup: (agent) =>
      agent.use(
        (ctx, next) => {
          audit.push(`${ctx.text}${ctx.answering ? ' (answer)' : ''}`)
          return ctx.text.includes('rude') ? undefined : next({ user: ctx.sender.name.toUpperCase() })
        },
        { scope: 'agent' },
      ),
  }
  const greeter = {
    name: 'greeter',
    setup: (agent) => agent.on('message', /^hi/, (ctx) => ctx.reply(`Hi ${ctx.user}`)),
  }
  const asker = {
    name: 'asker',
    setup: (agent) => agent.on('mention', async (ctx) => ctx.reply(`${ctx.user}: ${(await ctx.ask('Well?')).text}`)),
  }
  const world = createWorld()
  const bot = await world.start([greeter, guard, asker], { name: 'bot' })
  for (const text of ['chatter', '@bot hi rude', '@bot hi', 'rude answer', 'fine']) await world.person('ada').say(text)
  expect([...bot.posts]).toEqual(['Hi ADA', 'Well?', 'ADA: fine'])
  expect(audit).toEqual(['@bot hi rude', '@bot hi', 'rude answer (answer)', 'fine (answer)'])
})
