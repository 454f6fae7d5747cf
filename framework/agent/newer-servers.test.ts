import { isPerson } from 'switch-agents'
import { describe, expect, test, vi } from 'vitest'
import { isStoredFormOf } from '../switch/messages/stored-form.ts'
import { botWith, DIALECTS, said } from '../test-support/bot.ts'

const echo = (agent) => agent.on('mention', (ctx) => ctx.reply(ctx.request, { thread: ctx.thread }))
const inThread = (agent) => agent.on('mention', (ctx) => ctx.reply(ctx.request, { thread: ctx.id }))
const warnings = (bot) => bot.logs.filter(({ level }) => level === 'warn').map(({ msg }) => msg)

/** The paths of the requests that reach the server from now on. */
function requestsTo(world) {
  const spy = vi.spyOn(world.switch.front, 'request')
  return (part) => spy.mock.calls.filter(([{ url }]) => url.includes(part)).length
}

describe.each(DIALECTS)('on %s', (dialect) => {
  test('each control reaches its handler once, with its sender, also once a session is placed', async () => {
    const heard = []
    const setup = (agent) => {
      inThread(agent)
      agent.on('control', ({ command, sender }) => heard.push([command, sender.id, sender.name]))
    }
    const { ada, bot } = await botWith(setup, { dialect })
    const commands = ['reset', 'compact', 'interrupt']
    for (const command of commands) await ada.say(`!${command} @bot`)
    await ada.say('@bot place a session')
    for (const command of commands) await ada.say(`!${command} @bot`)
    expect(heard).toEqual([...commands, ...commands].map((command) => [command, ada.id, 'ada']))
    expect(bot.process.wiring.needs.counters.skippedFrames).toBe(0)
  })

  test('a role stays held, is known in a recovered mention, and is released by a stop', async () => {
    let role
    const { world, bot, ada } = await botWith(() => {}, { dialect, name: 'other' })
    world.room('ops', { roles: { lead: { exclusive: true } } })
    const setup = (agent) => {
      role = agent.role('ops', 'lead')
      agent.onStart(() => role.assume())
      echo(agent)
    }
    const lead = await world.start({ name: 'bot', setup }, { rooms: ['ops'] })
    await bot.stop()
    for (let seconds = 0; seconds < 70; seconds++) {
      await world.advance('1s')
      expect(role.held).toBe(true)
    }
    world.switch.inject('burst-loss')
    await ada.say('@lead hello', { room: 'ops' })
    await world.advance('70s')
    expect(lead.posts).toEqual(['hello'])
    await lead.stop()
    expect(world.switch.roleHolders('ops', 'lead')).toEqual([])
  })

  test("`mention: 'channel'` pings the room, once although its answer is lost, and a repeated word does not", async () => {
    const setup = (agent) =>
      agent.on('mention', (ctx) => ctx.reply(ctx.request, { mention: ctx.request === 'fire' ? 'channel' : [] }))
    const { world, ada } = await botWith(setup, { dialect })
    await ada.say('@bot wake up @channel')
    world.switch.inject('drop-ack', { path: /^0\.3/.test(dialect) ? 'send_targeted_message' : '/message' })
    await ada.say('@bot fire')
    await world.advance('30s')
    const posts = world.switch
      .messages('general')
      .filter(({ senderName, byServer }) => senderName === 'bot' && !byServer)
    expect(posts.map(({ pingsRoom }) => pingsRoom)).toEqual([false, true])
    expect(posts[1].body).toBe(/^0\.3/.test(dialect) ? '@everyone fire' : '@channel fire')
  })

  test('a direct chat is known, also in a message from history', async () => {
    const heard = []
    const setup = (agent) => agent.on('mention', (ctx) => heard.push([ctx.text, ctx.direct, ctx.recovered]))
    const { world, ada } = await botWith(setup, { dialect })
    world.switch.addRoom({ name: 'dm', agents: ['bot'], direct: true })
    const inPrivate = world.switch.person('ada')
    await ada.say('@bot in the room')
    inPrivate.say('dm', 'write to me@example.org')
    await world.advance('2s')
    world.switch.inject('burst-loss')
    inPrivate.say('dm', 'lost')
    await world.advance('70s')
    expect(heard).toEqual([
      ['@bot in the room', false, false],
      ['write to me@example.org', true, false],
      ['lost', true, true],
    ])
  })
})

describe('on the newest server', () => {
  const dialect = '0.32'

  test('handlers learn who is the owner and why a message was routed, and a follow-up makes no room a direct chat', async () => {
    const heard = []
    const setup = (agent) => agent.on('mention', ({ text, fromOwner, routed }) => heard.push([text, fromOwner, routed]))
    const { world, ada } = await botWith(setup, { dialect })
    await world.person('olga', { owner: true }).say('@bot mine')
    await ada.say('and then?', { routeTo: 'bot', routedAs: 'channel_follow_up' })
    await ada.say('anyone?', { routeTo: 'bot', routedAs: 'decided' })
    world.switch.inject('burst-loss')
    await ada.say('just chatting')
    await world.advance('70s')
    expect(heard).toEqual([
      ['@bot mine', true, undefined],
      ['and then?', false, 'channel_follow_up'],
      ['anyone?', false, 'auto_route'],
    ])
  })

  test('a reply to a deleted message goes to the room', async () => {
    const { world, bot } = await botWith(inThread, { dialect })
    world.switch.inject('delay', { path: 'post_message' })
    const id = world.switch.person('ada').say('general', '@bot oops')
    await world.advance(500)
    world.switch.deleteMessage('general', id)
    await world.advance('5s')
    expect(world.switch.messages('general').at(-1)).toMatchObject({ body: 'oops', thread: undefined })
    expect(warnings(bot)).toEqual(['the thread is gone, so the post goes to the room'])
  })

  test('a redacted post whose answer is lost is not sent again', async () => {
    const setup = (agent) => agent.on('mention', (ctx) => ctx.reply('call 555-0100 or 555-0199 now'))
    const { world, bot, ada } = await botWith(setup, { dialect })
    world.switch.redact(/555-\d+/g, '[redacted]')
    world.switch.inject('drop-ack', { path: '/message' })
    await ada.say('@bot number?')
    await world.advance('30s')
    expect(bot.posts).toEqual(['call [redacted] or [redacted] now'])
  })

  test('a spent budget fails the post, and the event can be replayed', async () => {
    let refill
    const { world, bot, ada } = await botWith(
      (agent) =>
        agent.on('mention', (ctx) => {
          refill ??= world.switch.spendBudget()
          return ctx.reply('hello')
        }),
      { dialect },
    )
    await ada.say('@bot hi')
    await world.advance('10s')
    expect(bot.held()).toMatchObject([{ status: 'dead', note: expect.stringContaining('raise the budget') }])
    refill()
    await bot.replay()
    expect(bot.posts).toEqual(['hello'])
  })

  test.each([
    ['in the room', echo],
    ['in a thread', inThread],
  ])('a post %s that guardrails block is tried once, and the advice names them', async (_, setup) => {
    const { world, bot, ada } = await botWith(setup, { dialect })
    const count = requestsTo(world)
    const allow = world.switch.block(/secret/)
    await ada.say('@bot a secret')
    await world.advance('1m')
    expect(bot.held()).toMatchObject([{ status: 'dead', note: expect.stringContaining('Reword it') }])
    expect([bot.posts, count('/message') + count('/post_message')]).toEqual([[], 1])
    allow()
    await bot.replay()
    expect(bot.posts).toEqual(['a secret'])
  })

  test('a deleted room does not keep the others from being placed', async () => {
    const { world, ada } = await botWith(inThread, { dialect, rooms: ['doomed', 'general'] })
    await ada.say('@bot one', { room: 'doomed' })
    world.switch.deleteRoom('doomed')
    expect(await ada.say('@bot two', { room: 'general' })).toEqual(['two'])
  })

  test('MCP is not used, and a document may be large', async () => {
    const text = 'x'.repeat(500_000)
    const setup = (agent) =>
      agent.on('mention', async ({ room, reply }) => {
        await room.writeDocument('big', text)
        await reply(`${(await room.readDocument('big')).length}`)
      })
    const { world, bot, ada } = await botWith(setup, { dialect })
    const count = requestsTo(world)
    await bot.restart()
    expect(await ada.say('@bot write')).toContain('500000')
    expect([count('/mcp'), count('/ops/read_context') > 0]).toEqual([0, true])
  })

  test('what is written for the next release is tolerated: leaving, and archived rooms', async () => {
    const { world, bot, ada } = await botWith(echo, { dialect, unreleased: true, rooms: ['general', 'old'] })
    await ada.say('@bot hi')
    const count = requestsTo(world)
    world.switch.person('ada').leave('general')
    await world.advance('3s')
    expect([count('read_context'), warnings(bot)]).toEqual([0, []])

    world.switch.archiveRoom('old')
    world.switch.addRoom({ name: 'old', agents: ['bot'] })
    await world.advance('70s')
    await world.clock.run(bot.process.wiring.room('old').post('in the new one'))
    expect(bot.posts).toEqual(['hi', 'in the new one'])
  })
})

test('a join handler that asks for people hears nobody else', async () => {
  const joined = []
  const setup = (agent) => agent.on('join', ({ sender }) => joined.push([sender.name, isPerson(sender)]))
  const { ada, bot } = await botWith(setup)
  await ada.say('@nobody hello')
  await ada.say('!reset')
  expect(joined.filter(([, person]) => person)).toEqual([['ada', true]])
  expect(said(bot, 'unknown')).toEqual([])
})

test.each([
  ['a secret b', 'a [redacted] b', true],
  ['secret', '[redacted]', true],
  ['a [redacted] b', 'a [redacted] b', true],
  ['@channel fire', '@everyone @\u200bchannel fire', true],
  ['@channel fire', '@everyone fire', true],
  ['@ada @here a secret', '@everyone @ada a [redacted]', true],
  ['@channels fire', '@everyone fire', false],
  ['a secret b', 'a [redacted] c', false],
  ['a b', 'a [redacted] b', false],
  ['done', 'done twice', false],
])('"%s" may be stored as "%s": %s', (sent, stored, expected) => expect(isStoredFormOf(sent, stored)).toBe(expected))
