import { expect, test } from 'vitest'
import { botWith } from '../../test-support/bot.ts'

const interview = (options) => (agent) => {
  agent.command('ping', (ctx) => ctx.reply('pong'))
  agent.command('start', async (ctx) => {
    const name = await ctx.ask('Name?', options)
    const age = name && (await ctx.ask('Age?', options))
    await ctx.reply(age ? `${name.request} is ${age.request}` : 'Too slow')
  })
}

test('a question frees the room, outlasts the time-out and takes only its sender’s answer', async () => {
  const { world, bot, ada } = await botWith(interview())
  expect(await ada.say('@bot start')).toEqual(['Name?'])
  expect(await world.person('bob').say('@bot ping')).toEqual(['pong'])
  await world.advance('4m')
  expect(await ada.say('Ada')).toEqual(['Age?'])
  expect(await ada.say('@bot 36')).toEqual(['Ada is 36'])
  expect(bot.held()).toEqual([])
})

test('it gives undefined after its own time-out', async () => {
  const { world, bot, ada } = await botWith(interview({ timeout: '1m' }))
  await ada.say('@bot start')
  await world.advance('1m')
  expect(bot.posts).toEqual(['Name?', 'Too slow'])
})

test('who may answer, and with what, can be chosen', async () => {
  const { world, ada } = await botWith(interview({ from: 'anyone', match: /^\w+$/ }))
  await ada.say('@bot start')
  expect(await world.agent('peer').say('Robot')).toEqual([])
  expect(await world.person('bob').say('not one word')).toEqual([])
  expect(await world.person('bob').say('Bob')).toEqual(['Age?'])
})

test.each(['crash', 'stop'])('after a %s it goes on where it was, with an answer given meanwhile', async (end) => {
  const { world, bot, ada } = await botWith(interview())
  await ada.say('@bot start')
  await ada.say('Ada')
  await bot[end]()
  await ada.say('36')
  await world.advance('10m')
  await bot.restart()
  await world.advance('10s')
  expect(bot.posts).toEqual(['Name?', 'Age?', 'Ada is 36'])
})

test('two questions at once let the room go on between their answers, and do not use up the time-out', async () => {
  const { world, ada } = await botWith((agent) => {
    agent.on('mention', 'ping', (ctx) => ctx.reply('pong'))
    agent.on('mention', 'order', async ({ ask, reply }) => {
      const answers = await Promise.all([ask('Size?', { match: /^\d+$/ }), ask('Colour?', { match: /^red$/ })])
      await reply(answers.map(({ text }) => text).join(' '))
    })
  })
  expect(await ada.say('@bot order')).toEqual(['Size?', 'Colour?'])
  expect(await ada.say('red')).toEqual([])
  await world.advance('1m')
  expect(await ada.say('@bot ping')).toEqual(['pong'])
  expect(await ada.say('42')).toEqual(['42 red'])
})
