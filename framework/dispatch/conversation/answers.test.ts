import { sleep, z } from 'switch-agents'
import { describe, expect, test } from 'vitest'
import { DIALECTS } from '../../test-support/bot.ts'
import { conversation } from '../../test-support/conversation.ts'

const args = z.object({ table: z.string() })
const dropper = (options) => (agent) => {
  agent.command('ack', (ctx) => ctx.reply('acked'))
  agent.command('drop', { args }, async (ctx) => {
    const answer = await ctx.ask(`Drop ${ctx.args.table}?`, options)
    await ctx.reply(`${ctx.args.table}: ${answer?.request ?? 'no answer'}`)
  })
}

describe.each(DIALECTS)('on %s', (dialect) => {
  test("a question's own thread decides between two that are open", async () => {
    const { ada, idOf } = await conversation(dropper(), { dialect })
    await ada.say('@bot drop prod')
    await ada.say('@bot drop tmp')
    expect(await ada.say('yes', idOf('Drop tmp'))).toEqual(['tmp: yes'])
    expect(await ada.say('@bot yes', idOf('Drop tmp'))).toEqual([expect.stringContaining("don't know that command")])
    expect(await ada.say('no')).toEqual(['prod: no'])
  })

  test('a "yes" from before the question, whose event was lost, is no answer', async () => {
    const { world, bot, ada } = await conversation(dropper(), { dialect })
    await ada.say('hello')
    world.switch.inject('burst-loss')
    await ada.say('yes')
    await ada.say('@bot drop prod')
    await world.advance('6m')
    expect(bot.posts).toEqual(['Drop prod?', 'prod: no answer'])
  })

  test('a lost answer counts when history gives it back', async () => {
    const { world, bot, ada } = await conversation(dropper(), { dialect })
    await ada.say('@bot drop prod')
    world.switch.inject('burst-loss')
    await ada.say('yes')
    await world.advance('2m')
    expect(bot.posts).toEqual(['Drop prod?', 'prod: yes'])
  })

  test('a lost answer counts although the time is up before the next regular look at history', async () => {
    const { world, bot, ada } = await conversation(dropper({ timeout: '10s' }), { dialect, reconcileEvery: '1h' })
    await world.advance('1m')
    await ada.say('@bot drop prod')
    world.switch.inject('burst-loss')
    await ada.say('yes')
    await world.advance('15s')
    expect(bot.posts).toEqual(['Drop prod?', 'prod: yes'])
  })
})

describe('a "yes" that is read late answers neither of two questions, though one has since been', () => {
  const ANSWERED_NONE = expect.stringMatching(/answered none.*\n- `#1` Drop tmp\?$/)

  test('answered', async () => {
    const { world, bot, ada, idOf } = await conversation(dropper())
    await ada.say('@bot drop prod')
    await ada.say('@bot drop tmp')
    await world.advance('5s')
    world.switch.inject('burst-loss')
    await ada.say('yes')
    await ada.say('no', idOf('Drop prod'))
    await world.advance('2m')
    expect(bot.posts.slice(2)).toEqual(['prod: no', ANSWERED_NONE])
  })

  test('reworded by a deploy', async () => {
    let wording = 'Wipe it?'
    const { bot, ada, redeploy } = await conversation((agent) => {
      dropper()(agent)
      agent.command('wipe', (ctx) => ctx.ask(wording))
    })
    await ada.say('@bot wipe')
    await ada.say('@bot drop tmp')
    bot.crash()
    await ada.say('yes')
    await ada.say('@milo back soon')
    wording = 'Wipe it all?'
    await redeploy()
    expect(bot.posts.slice(2)).toEqual(['Wipe it all?', ANSWERED_NONE])
  })
})

test('the number of a question that is over answers no newer one, and any other is just a word', async () => {
  const { ada } = await conversation(dropper())
  for (const text of ['@bot drop prod', '@bot drop tmp', 'yes', '#1 no', '#2 no', '@bot drop logs']) await ada.say(text)
  expect(await ada.say('#1 yes')).toEqual([])
  expect(await ada.say('#7 is why')).toEqual(['logs: #7 is why'])
})

test('a "yes" typed before the question was there is no answer', async () => {
  const { world, bot, ada } = await conversation(dropper())
  world.switch.inject('delay', { path: '/message', delay: '3s' })
  await ada.say('@bot drop prod')
  await ada.say('yes')
  await world.advance('6m')
  expect(bot.posts).toEqual(['Drop prod?', 'prod: no answer'])
})

test('words meant for someone else, or said elsewhere, are neither an answer nor a command', async () => {
  const { ada, person, bot } = await conversation(dropper())
  const elsewhere = person('milo').type('Lunch?')
  await ada.say('@bot drop prod')
  for (const text of ['@milo yes', '**@milo** yes', 'yes @milo', '@milo yes, cc @bot', '@milo ack @bot'])
    await ada.say(text)
  await ada.say('yes', elsewhere)
  expect(bot.posts).toEqual(['Drop prod?'])
  expect(await ada.say('@bot yes, and tell @milo', elsewhere)).toEqual(['prod: yes, and tell @milo'])
})

test('a command is no answer, even to a free-text question', async () => {
  const { ada } = await conversation(dropper())
  await ada.say('@bot drop prod')
  expect(await ada.say('@bot ack')).toEqual(['acked'])
  expect(await ada.say('ack')).toEqual(['prod: ack'])
})

test('if two questions could take a message neither does, and the agent says once how to choose', async () => {
  const { ada, redeploy } = await conversation(dropper({ match: /^(yes|no)$/ }))
  const thread = ada.type('Cleaning up')
  await ada.say('@bot drop prod', thread)
  await ada.say('@bot drop tmp', thread)
  expect(await ada.say('yes', thread)).toEqual([
    expect.stringMatching(/answered none.*\n- `#1` Drop prod\?\n- `#2` Drop tmp\?$/),
  ])
  expect(await ada.say('yes', thread)).toEqual([])
  await redeploy()
  expect(await ada.say('#2 yes', thread)).toEqual(['tmp: yes'])
  expect(await ada.say('#2 yes', thread)).toEqual([])
  expect(await ada.say('no', thread)).toEqual(['prod: no'])
})

test('a question whose text has changed is a new one, and inherits no answer', async () => {
  const picks = ['tmp_cache', 'customers']
  const { world, bot, ada, idOf, redeploy } = await conversation((agent) =>
    agent.command('tidy', async (ctx) => {
      const table = picks.shift()
      if ((await ctx.ask(`Drop ${table}?`))?.request === 'yes') await ctx.reply(`Dropped ${table}.`)
    }),
  )
  await ada.say('@bot tidy')
  bot.crash()
  await ada.say('yes')
  await redeploy()
  await ada.say('yes', idOf('tmp_cache'))
  await world.advance('1m')
  expect(bot.posts).toEqual(['Drop tmp_cache?', 'Drop customers?'])
  expect(await ada.say('yes')).toEqual(['Dropped customers.'])
})

test.each(['drop-ack', 'drop-request'])('nor one from its thread, if its post met %s at the crash', async (fault) => {
  const picks = ['tmp_cache', 'customers']
  const { world, bot, ada, idOf, redeploy } = await conversation((agent) =>
    agent.command('tidy', async (ctx) => (await ctx.ask(`Drop ${picks.shift()}?`)) && ctx.reply('Dropped.')),
  )
  world.switch.inject(fault, { path: '/message', silent: true })
  await ada.say('@bot tidy')
  await redeploy()
  await world.advance('1m')
  await ada.say('@bot yes', idOf('tmp_cache'))
  expect(bot.posts).toEqual(['Drop tmp_cache?', 'Drop customers?', expect.stringContaining("don't know")])
})

test('a wait of days outlasts `catchUp`, and so does an answer given in time, but not a late one', async () => {
  const { world, bot, ada, person, redeploy } = await conversation(dropper({ timeout: '72h' }))
  await ada.say('@bot drop prod')
  await person('bob').say('@bot drop tmp')
  await person('cy').say('@bot drop logs')
  bot.crash()
  await person('bob').say('sure')
  await world.advance('25h')
  await redeploy()
  expect(await ada.say('yes')).toEqual(['prod: yes'])
  bot.crash()
  await world.advance('50h')
  await person('cy').say('too late')
  await redeploy()
  await world.advance('10s')
  expect(bot.posts.slice(3)).toEqual(['tmp: sure', 'prod: yes', 'logs: no answer'])
})

test('an answer that came in time counts although it stood behind a slow handler', async () => {
  const { world, bot, ada, person } = await conversation((agent) => {
    dropper({ timeout: '10s' })(agent)
    agent.command('slow', () => sleep(agent.clock, 20_000))
  })
  await ada.say('@bot drop prod')
  await person('bob').say('@bot slow')
  await ada.say('yes')
  await world.advance('30s')
  expect(bot.posts).toEqual(['Drop prod?', 'prod: yes'])
})

test('a job asks a room, and an answer given while it was down waits until it has got back to its question', async () => {
  const setup = (agent) => {
    const jobs = agent.jobs('poll', async (ctx) => {
      await sleep(agent.clock, 3_000)
      const answer = await agent.room('general').ask('Lunch?', { mention: 'ada', timeout: '1h' })
      await agent.room('general').post(`${answer.sender.name}: ${answer.text} (${ctx.data})`)
    })
    agent.command('poll', () => jobs.add({ after: '1s' }, 'today'))
  }
  const { world, bot, ada, redeploy } = await conversation(setup)
  await ada.say('@bot poll')
  await world.advance('5s')
  bot.crash()
  await ada.say('soup')
  await redeploy()
  await world.advance('5s')
  expect(bot.posts).toEqual(['@ada Lunch?', 'ada: soup (today)'])
})

test('`from` may be async, and a signal withdraws a question', async () => {
  const enough = new AbortController()
  const { ada, person, bot } = await conversation((agent) =>
    agent.command('vote', async (ctx) => {
      const from = async ({ name }) => name === 'bob'
      await ctx.reply((await ctx.ask('First?', { from })).text)
      await ctx.reply(await ctx.ask('Second?', { signal: enough.signal }).catch((reason) => reason))
    }),
  )
  await ada.say('@bot vote')
  await ada.say('from ada')
  await person('bob').say('from bob')
  enough.abort('withdrawn')
  await ada.say('late')
  expect(bot.posts).toEqual(['First?', 'from bob', 'Second?', 'withdrawn'])
})

test('a question works outside a handler, and on a context whose handler has returned', async () => {
  const { ada, bot } = await conversation((agent) =>
    agent.command('later', (ctx) => {
      agent.clock.after(100, async () => {
        ctx.state.set('name', (await ctx.ask('Name?')).text)
        await ctx.reply('Thanks.')
      })
    }),
  )
  expect(await ada.say('@bot later')).toEqual(['Name?'])
  expect(await ada.say('Ada')).toEqual(['Thanks.'])
  expect(bot.state()).toEqual({ name: 'Ada' })
})
