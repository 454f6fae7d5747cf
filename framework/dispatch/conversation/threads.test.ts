import { sleep } from 'switch-agents'
import { describe, expect, test } from 'vitest'
import { DIALECTS } from '../../test-support/bot.ts'
import { conversation } from '../../test-support/conversation.ts'

describe.each(DIALECTS)('on %s', (dialect) => {
  test('a thread is read whole, however much has been said elsewhere', async () => {
    const { world, ada } = await conversation(
      (agent) =>
        agent.on('mention', async (ctx) => {
          const thread = await ctx.room.history({ thread: ctx.thread })
          await ctx.reply(thread.map(({ text }) => text.replace('@bot ', '')).join(' '))
        }),
      { dialect },
    )
    const root = ada.type('one')
    ada.type('two', root)
    for (let line = 0; line < 70; line++) ada.type('chatter')
    await world.advance('15s')
    expect(await ada.say('@bot three', root)).toEqual(['one two three'])
  })

  test('two requests to another agent each get their own answer, through its absence and a crash', async () => {
    const { world, bot, ada, redeploy } = await conversation(
      (agent) =>
        agent.command('both', async (ctx) => {
          const answers = await Promise.all(['slow', 'quick'].map((text) => ctx.delegate('helper', text)))
          await ctx.reply(answers.map(({ request }) => request).join(', '))
        }),
      { dialect },
    )
    const answer = (agent) => async (ctx) => {
      if (!ctx.thread) return
      await sleep(agent.clock, ctx.request === 'slow' ? 3_000 : 0)
      await ctx.reply(`did ${ctx.request}`)
    }
    const helper = await world.start({
      name: 'helper',
      setup: (agent) => agent.on('mention', answer(agent), { concurrency: 'thread' }),
    })
    await helper.stop()
    await world.advance('2m')
    await ada.say('@bot both')
    await redeploy()
    await helper.restart()
    await world.advance('10s')
    expect(bot.posts.filter((text) => !/helper/.test(text))).toEqual(['did slow, did quick'])
    expect(bot.posts).toHaveLength(5)
  })

  test('an old-style task gives its id, where the server has tasks', async () => {
    const { world, ada } = await conversation(
      (agent) =>
        agent.command('task', async (ctx) =>
          ctx.reply(await ctx.room.delegate('helper', 'x').catch(({ code }) => code)),
        ),
      { dialect },
    )
    await world.agent('helper').join()
    expect(await ada.say('@bot task')).toEqual([
      expect.stringMatching(/^0\.3/.test(dialect) ? /^unsupported$/ : /^[\da-f-]{36}$/),
    ])
  })
})

test('a request to an agent that is absent from the room, or that may not be addressed, says so', async () => {
  const { world, ada } = await conversation((agent) =>
    agent.on('mention', /^ask (\w+)/, (ctx) => ctx.delegate(ctx.match[1], 'hi').catch(({ code }) => ctx.reply(code))),
  )
  await world.start({ name: 'shy', setup() {} }, { addressing: 'owner' })
  expect(await ada.say('@bot ask nobody')).toEqual(['unknown_agent'])
  expect((await ada.say('@bot ask shy')).at(-1)).toBe('refused')
})

test('a followed thread needs no more mentions from whoever began it, until it is let go', async () => {
  const { world, ada, person, redeploy } = await conversation((agent) =>
    agent.on('mention', (ctx) => {
      if (ctx.request === 'bye') ctx.unfollow()
      else ctx.follow()
      return ctx.reply(`${ctx.request} ${ctx.routed}`, { inThread: true })
    }),
  )
  const thread = ada.type('@bot hi')
  await world.advance('1s')
  await redeploy()
  expect(await ada.say('more', thread)).toEqual(['more thread_follow_up'])
  const unheard = [
    await ada.say('elsewhere'),
    await ada.say('@bob look', thread),
    await person('bob').say('me too', thread),
  ]
  expect(unheard.flat()).toEqual([])
  expect(await ada.say('bye', thread)).toEqual(['bye thread_follow_up'])
  expect(await ada.say('more', thread)).toEqual([])
})
