import { expect, test } from 'vitest'
import { botWith, DIALECTS } from '../test-support/bot.ts'

test.each(DIALECTS)('on %s, an agent that is removed and invited back answers nothing old', async (dialect) => {
  const heard = []
  const setup = (agent) => agent.on('mention', (ctx) => heard.push(ctx.request) && ctx.reply('Yes.'))
  const { world, bot, ada } = await botWith(setup, { dialect })
  await ada.say('@bot answered')
  await world.advance('10s')
  world.switch.remove('general', 'bot')
  await ada.say('@bot just after it left')
  await world.advance('2m')
  await ada.say('@bot while it was out')
  await bot.restart()
  world.switch.invite('general', 'bot')
  await world.advance(10)
  await ada.say('@bot back')
  await world.advance('2m')
  expect(heard).toEqual(['answered', 'back'])
})
