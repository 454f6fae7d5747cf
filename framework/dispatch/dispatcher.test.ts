import { sleep } from 'switch-agents'
import { describe, expect, test } from 'vitest'
import { botWith, DIALECTS, never, said } from '../test-support/bot.ts'

const rooms = ['a', 'b', 'c']

test('events run in order in a room, and side by side across rooms', async () => {
  const steps = []
  const setup = (agent) =>
    agent.on('message', async ({ text }) => {
      steps.push(`+${text}`)
      await sleep(agent.clock, 100)
      steps.push(`-${text}`)
    })
  const { world } = await botWith(setup, { rooms })
  const ada = world.switch.person('ada')
  for (const text of ['a1', 'a2', 'b1']) ada.say(text[0], text)
  await world.advance('1s')
  expect(steps).toEqual(['+a1', '+b1', '-a1', '-b1', '+a2', '-a2'])
})

test("an interrupt does not wait behind its room's handler", async () => {
  const { ada } = await botWith((agent) => {
    agent.on('mention', never)
    agent.on('control', (ctx) => ctx.reply(`${ctx.command} in ${ctx.room.name}`))
  })
  await ada.say('@bot think')
  expect(await ada.say('!reset @bot')).toEqual([])
  expect(await ada.say('!interrupt @bot')).toEqual(['interrupt in general'])
})

test('a backlog longer than what is kept in memory stays in order', async () => {
  const heard = []
  const { world } = await botWith((agent) =>
    agent.on('message', ({ text }) => sleep(agent.clock, 1_000).then(() => heard.push(text))),
  )
  const texts = Array.from({ length: 100 }, (_, index) => `${index}`)
  for (const text of texts) {
    world.switch.person('ada').say('general', text)
    await world.advance(200)
  }
  await world.advance('2m')
  expect(heard).toEqual(texts)
})

describe.each(DIALECTS)('a bad handler on %s', (dialect) => {
  async function troubled() {
    const trouble = { isOn: true, bot: undefined }
    const setup = (agent) =>
      agent.on('mention', async (ctx) => {
        ctx.state.set('count', (ctx.state.get('count') ?? 0) + 1)
        await sleep(agent.clock, ctx.request === 'slow' ? 3_000 : 100)
        if (trouble.isOn && ctx.request === 'throw') throw new Error('it broke')
        if (trouble.isOn && ctx.request === 'hang') await never()
        if (trouble.isOn && ctx.request === 'exit') trouble.bot.crash()
        else await ctx.reply(`did ${ctx.request}`)
      })
    const started = await botWith(setup, { dialect, rooms })
    trouble.bot = started.bot
    return { ...started, trouble }
  }

  test('that throws or hangs delays no other room, ends as a dead letter, and can be replayed', async () => {
    const { world, bot, ada, trouble } = await troubled()
    await ada.say('@bot throw', { room: 'a' })
    await ada.say('@bot hang', { room: 'b' })
    await ada.say('@bot next', { room: 'b' })
    expect(await ada.say('@bot fine', { room: 'c' })).toEqual(['did fine'])
    await world.advance('2m')
    expect(bot.held()).toMatchObject([
      { room: 'a', status: 'dead', note: 'it broke' },
      { room: 'b', status: 'dead', note: expect.stringContaining('longer than 30 s') },
    ])
    expect([bot.state('a'), bot.state('b')]).toEqual([{}, { count: 1 }])
    trouble.isOn = false
    await bot.replay()
    expect(bot.posts.sort()).toEqual(['did fine', 'did hang', 'did next', 'did throw'])
    expect(bot.held()).toEqual([])
  })

  test('that ends the process is a dead letter, and those in flight beside it are not', async () => {
    const { world, bot } = await troubled()
    const ada = world.switch.person('ada')
    ada.say('a', '@bot slow')
    const poison = ada.say('b', '@bot exit')
    ada.say('b', '@bot after')
    ada.say('c', '@bot slow')
    let crashes = 0
    for (await world.advance('20s'); !bot.process && crashes < 10; await world.advance('20s')) {
      crashes++
      await bot.restart()
    }
    expect(crashes).toBe(4)
    expect(bot.held()).toMatchObject([{ id: poison, status: 'dead' }])
    expect(bot.posts.sort()).toEqual(['did after', 'did slow', 'did slow'])
  })
})

test('a retry repeats no post, and a handler that outlives its time-out can post no more', async () => {
  let tries = 0
  const setup = (agent) =>
    agent.on(
      'mention',
      async (ctx) => {
        await agent.room('general').post('first')
        if (++tries === 1) await sleep(agent.clock, 5_000)
        await ctx.reply(`second, on try ${ctx.signal.aborted ? 1 : tries}`)
      },
      { timeout: '1s' },
    )
  const { world, bot, ada } = await botWith(setup)
  await ada.say('@bot go')
  await world.advance('10s')
  expect(bot.posts).toEqual(['first', 'second, on try 2'])
})

test('an outage does not count against a handler that is waiting to post', async () => {
  const setup = (agent) => agent.on('mention', (ctx) => sleep(agent.clock, 2_000).then(() => ctx.reply('here')))
  const { world, bot, ada } = await botWith(setup)
  await ada.say('@bot go')
  world.switch.down()
  await world.advance('10m')
  world.switch.up()
  await world.advance('10s')
  expect(bot.posts).toEqual(['here'])
  expect(said(bot, 'handler failed')).toEqual([])
})

test('a stop lets handlers finish, aborts those that will not, and keeps their events', async () => {
  const order = []
  const setup = (agent) => {
    agent.on('mention', async (ctx) => {
      await sleep(agent.clock, ctx.request === 'long' && !order.includes('stop') ? 20_000 : 3_000, ctx.signal)
      await ctx.reply(ctx.request)
    })
    agent.onStop(() => order.push('stop') && agent.room('c').post('bye'))
  }
  const { world, bot, ada } = await botWith(setup, { rooms })
  await ada.say('@bot long', { room: 'a' })
  await ada.say('@bot short', { room: 'b' })
  await bot.stop()
  expect(bot.posts).toEqual(['short', 'bye'])
  await bot.restart()
  await world.advance('5s')
  expect(bot.posts).toEqual(['short', 'bye', 'long'])
})
