import { describe, expect, test } from 'vitest'
import { conversation } from '../../test-support/conversation.ts'

const deployer =
  (options = {}, title = 'Deploy?') =>
  (agent) =>
    agent.command('deploy', { cancelOn: 'stop' }, async (ctx) => {
      const { approved, by } = await ctx.approve(title, options)
      await ctx.reply(`${approved} by ${by?.name}`)
    })
const leads = ({ name }) => name === 'lena'

describe('in words', () => {
  test.each([
    ['Yes!', 'true by ada'],
    ['**no**', 'false by ada'],
    ['@bot approve', 'true by ada'],
  ])('"%s" decides', async (word, outcome) => {
    const { ada } = await conversation(deployer())
    expect(await ada.say('@bot deploy')).toEqual(['Deploy? Say yes or no.'])
    expect(await ada.say('yes, but not today')).toEqual([])
    expect(await ada.say(word)).toEqual([outcome])
  })

  test('only those in `from` decide, and a time-out is not approved', async () => {
    const { world, bot, ada } = await conversation(deployer({ from: leads }), { dialect: '0.32' })
    await ada.say('@bot deploy')
    await ada.say('yes')
    await world.advance('5m')
    expect(bot.posts.at(-1)).toBe('false by undefined')
  })
})

describe.each(['0.31', '0.32'])('on a card of %s', (dialect) => {
  async function asked(setup) {
    const talk = await conversation(setup, { dialect, bridge: true })
    await talk.ada.say('@bot deploy')
    const cards = () => talk.world.switch.cards('general')
    const press = async (name, choice) => {
      talk.world.switch.person(name).join('general')
      talk.person(name).press(cards().at(-1).id, choice)
      await talk.world.advance('1s')
    }
    return { ...talk, cards, press }
  }

  test('a press decides, also while the agent is down, and the wrong person’s does not', async () => {
    const { bot, cards, press, redeploy } = await asked(deployer({ from: leads, detail: 'v2 to prod' }))
    expect(cards()).toMatchObject([{ title: 'Deploy?', detail: 'v2 to prod', state: 'open' }])
    await press('ada', 'approve')
    await redeploy()
    expect(cards().map(({ state }) => state)).toEqual(['answered', 'open'])
    bot.crash()
    await press('lena', 'approve')
    await redeploy()
    expect(bot.posts).toEqual(['ada may not decide that, so it is asked again.', 'true by lena'])
  })

  test('a wait of days ends unapproved', async () => {
    const { world, bot, redeploy } = await asked(deployer({ timeout: '48h' }))
    bot.crash()
    await world.advance('49h')
    await redeploy()
    expect(bot.posts).toEqual(['false by undefined'])
  })

  test('one that Switch refuses is asked in words', async () => {
    const { ada, cards } = await asked(deployer({ detail: 'x'.repeat(5_000) }))
    expect([cards(), await ada.say('yes')]).toEqual([[], ['true by ada']])
  })

  test('a changed title gets a new card and closes the old, and a stop closes that', async () => {
    const { world, ada, cards, redeploy } = await asked(deployer())
    await redeploy(deployer({}, 'Deploy something else?'))
    await world.advance('10s')
    expect(cards().map(({ state }) => state)).toEqual(['closed', 'open'])
    await ada.say('@bot stop')
    expect(cards().map(({ state }) => state)).toEqual(['closed', 'closed'])
  })
})

describe('with a thread for each request', () => {
  async function twoRequests(options = {}) {
    const talk = await conversation(
      (agent) =>
        agent.command('pay', { concurrency: 'thread' }, async (ctx) => {
          const { approved } = await ctx.approve(`${ctx.request}?`, { inThread: true, timeout: '1h' })
          await ctx.reply(`${ctx.request}: ${approved}`)
        }),
      options,
    )
    const taxi = talk.ada.type('@bot pay taxi')
    talk.ada.type('@bot pay laptop')
    await talk.world.advance('1s')
    return { ...talk, taxi }
  }

  test('a yes that names the agent in a finished or unrelated thread approves nothing else', async () => {
    const { ada, bot, taxi } = await twoRequests()
    await ada.say('yes', taxi)
    await ada.say('@bot yes', taxi)
    await ada.say('@bot yes', ada.type('lunch, anyone?'))
    expect(bot.posts.filter((text) => text.endsWith('true'))).toEqual(['pay taxi: true'])
  })

  test('a yes that could mean either stays so when it is read after a crash', async () => {
    const { world, ada, bot, taxi, redeploy } = await twoRequests()
    bot.crash()
    await ada.say('@bot yes')
    await ada.say('yes', taxi)
    await redeploy()
    await world.advance('1m')
    expect(bot.posts.filter((text) => text.endsWith('true'))).toEqual(['pay taxi: true'])
  })
})

test.each([403, 502])('a card that a proxy keeps answering with %i is asked in words', async (status) => {
  const { world, bot, ada } = await conversation(deployer(), { dialect: '0.32', bridge: true })
  world.switch.inject('proxy', { status, rate: 1, path: '/approvals' })
  await ada.say('@bot deploy')
  await world.advance('1m')
  await ada.say('yes 👍')
  expect(bot.posts).toEqual(['Deploy? Say yes or no.', 'true by ada'])
})

test('a `from` that is one name is refused before anything is asked', async () => {
  const { world, bot, ada } = await conversation(deployer({ from: 'lena' }))
  await ada.say('@bot deploy')
  await world.advance('1m')
  expect([bot.posts, bot.held()]).toMatchObject([[], [{ note: expect.stringContaining('a list of sender ids') }]])
})
