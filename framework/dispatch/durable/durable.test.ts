import { sleep } from 'switch-agents'
import { expect, test } from 'vitest'
import { never } from '../../test-support/bot.ts'
import { conversation } from '../../test-support/conversation.ts'

test('steps run once, through failures and crashes, in parallel and under one name', async () => {
  const ran = []
  let tries = 0
  const { world, bot, ada, redeploy } = await conversation((agent) =>
    agent.command('go', async (ctx) => {
      const step = (name, ms) => ctx.step('work', () => sleep(agent.clock, ms).then(() => ran.push(name) && { name }))
      const fails = ctx.step('flaky', () => (++tries === 1 ? Promise.reject(new Error('once')) : null))
      const results = await Promise.all([step('slow', 3_000), step('quick', 10), fails])
      await ctx.sleep('1m')
      await ctx.reply(JSON.stringify(results))
    }),
  )
  await ada.say('@bot go')
  await world.advance('10s')
  await redeploy()
  await world.advance('1m')
  expect([ran, tries]).toEqual([['quick', 'slow'], 2])
  expect(bot.posts).toEqual(['[{"name":"slow"},{"name":"quick"},null]'])
  expect(bot.database.all("SELECT 1 FROM entries WHERE scope LIKE 'steps:%'")).toEqual([])
})

test.each([
  [() => ({ at: new Date() }), 'at is a Date'],
  [() => [new Map()], '0 is a Map'],
  [() => ({ a: { n: 1n } }), 'a.n is a bigint'],
  [() => Number.NaN, 'it is NaN'],
  [() => ((it) => Object.assign(it, { it }))({}), 'contains itself'],
  [() => 'x'.repeat(2 ** 20), 'over 1048576 bytes'],
])('a result that cannot be stored is refused with its name, and not paid for again: %#', async (work, cause) => {
  let runs = 0
  const { world, bot, ada } = await conversation((agent) =>
    agent.command('go', (ctx) => ctx.step('plan', () => ++runs && work())),
  )
  await ada.say('@bot go')
  await world.advance('10s')
  expect([runs, bot.held()[0].note]).toEqual([1, expect.stringMatching(new RegExp(`step "plan".*${cause}`))])
})

test('a sleep frees the room, is not the handler’s time, and keeps its deadline through a restart', async () => {
  const { world, bot, ada, redeploy } = await conversation((agent) => {
    agent.command('ping', (ctx) => ctx.reply('pong'))
    agent.command('nap', (ctx) => ctx.sleep('10m').then(() => ctx.reply('awake')))
  })
  await ada.say('@bot nap')
  expect(await ada.say('@bot ping')).toEqual(['pong'])
  await world.advance('6m')
  await redeploy()
  await world.advance('3m50s')
  expect(bot.posts).toEqual(['pong'])
  await world.advance('10s')
  expect(bot.posts).toEqual(['pong', 'awake'])
})

test('after a try that threw, a different text is a new post and the same one is not', async () => {
  let tries = 0
  const { world, bot, ada } = await conversation((agent) =>
    agent.command('go', async (ctx) => {
      if (++tries === 1) await ctx.reply('Working…')
      await ctx.reply('Nearly.')
      if (tries === 1) throw new Error('once')
      await ctx.reply('The answer.')
    }),
  )
  await ada.say('@bot go')
  await world.advance('5s')
  expect(bot.posts).toEqual(['Working…', 'Nearly.', 'The answer.'])
})

test('after a crash, a different text is taken for the same post and logged; one with a key is sent once', async () => {
  let runs = 0
  const { world, bot, ada, redeploy, warnings } = await conversation((agent) =>
    agent.command('go', async (ctx) => {
      runs++
      if (runs === 3) await ctx.reply('Verdict 3', { key: 'verdict' })
      await ctx.reply(runs === 2 ? 'Said otherwise' : 'Said')
      await ctx.reply(`Verdict ${runs}`, { key: 'verdict' })
      if (runs === 1) await never()
      if (runs === 2) throw new Error('once')
    }),
  )
  await ada.say('@bot go')
  await redeploy()
  await world.advance('5s')
  expect([runs, bot.posts]).toEqual([3, ['Said', 'Verdict 1']])
  expect(warnings().filter((text) => text.includes('is taken for it'))).toHaveLength(1)
})

test('posts and questions inside a step do not move the keys of those after it', async () => {
  let runs = 0
  const { bot, ada, redeploy } = await conversation((agent) =>
    agent.command('go', async (ctx) => {
      const name = await ctx.step('greet', async () => {
        await ctx.reply('Hello')
        ctx.state.set('greeted', (ctx.state.get('greeted') ?? 0) + 1)
        return (await ctx.ask('Name?')).text
      })
      if (++runs === 1) await never()
      await ctx.reply(`Bye ${name}`)
    }),
  )
  await ada.say('@bot go')
  await ada.say('Ada')
  await redeploy()
  expect([bot.posts, bot.state()]).toEqual([['Hello', 'Name?', 'Bye Ada'], { greeted: 1 }])
})

test('a deploy that adds handlers above one that is waiting leaves the wait untouched', async () => {
  const waiting = async (ctx) => {
    await ctx.reply('Hello')
    await ctx.reply(`${(await ctx.ask('Name?', { timeout: '10m' }))?.text}`)
  }
  const { world, bot, ada, redeploy } = await conversation((agent) => agent.on('mention', waiting))
  await ada.say('@bot hi')
  await world.advance('6m')
  await redeploy((agent) => {
    agent.use((_, next) => next())
    agent.command('new', () => {})
    agent.on('mention', (ctx) => ctx.reply('From the new handler'))
    agent.on('mention', waiting)
  })
  await world.advance('4m10s')
  expect(bot.posts).toEqual(['Hello', 'Name?', 'From the new handler', 'undefined'])
})

test('state written before a wait is seen by others, is written once, and loses nobody’s update', async () => {
  const { bot, ada, person, redeploy, warnings } = await conversation((agent) =>
    agent.command('ticket', async (ctx) => {
      const number = (ctx.state.get('last') ?? 0) + 1
      ctx.state.set('last', number)
      const seen = ctx.state.get('closed') ?? 0
      await ctx.ask(`Close ticket ${number}?`)
      ctx.state.set('closed', seen + 1)
    }),
  )
  await ada.say('@bot ticket')
  await person('bob').say('@bot ticket')
  await redeploy()
  await ada.say('yes')
  await person('bob').say('yes')
  expect([bot.posts, bot.state().last]).toEqual([['Close ticket 1?', 'Close ticket 2?'], 2])
  expect(warnings()).toEqual([expect.stringContaining('"closed" was changed by another event during a wait')])
})
