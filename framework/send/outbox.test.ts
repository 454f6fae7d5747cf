import { definePlugin } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'

const FILE = Buffer.from(Array.from({ length: 120_000 }, (_, index) => index % 251))

async function botIn(dialect = '0.19', reply = (ctx) => ctx.reply(`re ${ctx.request}`)) {
  const world = createWorld({ dialect })
  const bot = await world.start(definePlugin({ name: 'bot', setup: (agent) => agent.on('mention', reply) }))
  const warnings = (start) => bot.logs.filter(({ msg }) => msg.startsWith(start))
  return { world, bot, ada: world.person('ada'), server: world.switch, warnings }
}

const upload = (ctx) =>
  ctx.request === 'file'
    ? ctx.reply('', { files: [{ name: 'a "b".bin', data: FILE }] })
    : ctx.reply(`re ${ctx.request}`)

const STATUSES = [200, 204, 302, 400, 401, 403, 404, 409, 410, 413, 429, 500, 502, 503]

test.each([
  ['0.19', false],
  ['0.19', true],
  ['0.32', true],
])("no proxy's answer loses or doubles a post on %s (in a thread: %s)", async (dialect, inThread) => {
  const { world, bot, ada, server } = await botIn(dialect)
  await ada.say('root')
  const thread = inThread ? server.messages('general').at(-1).id : undefined
  const expected = []
  for (const status of STATUSES) {
    for (const form of ['html', 'plain', 'json', 'cut']) {
      for (const served of [false, true]) {
        const text = `${status} ${form} ${served}`
        server.inject('proxy', { status, form, served, containing: `re ${text}` })
        await ada.say(`@bot ${text}`, { thread })
        await world.advance('6s')
        expected.push(`re ${text}`)
      }
    }
  }
  expect(bot.posts).toEqual(expected)
  expect([bot.failure, bot.heldPosts()]).toEqual([undefined, []])
})

test("a post that may have landed outwaits a proxy's JSON in place of history", async () => {
  const { world, bot, ada, server } = await botIn('0.32')
  server.inject('proxy', { status: 502, served: true, path: '/message' })
  await ada.say('@bot hi')
  server.inject('proxy', { status: 200, form: 'json', path: '/ops', times: 5 })
  await world.advance('1m')
  expect([bot.posts, bot.heldPosts(), bot.held()]).toEqual([['re hi'], [], []])
})

test.each([false, true])(
  "a proxy's Retry-After is waited out, whatever the agent's clock says (a date: %s)",
  async (dated) => {
    const { world, bot, ada, server } = await botIn()
    server.inject('proxy', { status: 429, delay: '20s', dated, path: '/message' })
    bot.stepClock('10m')
    await ada.say('@bot hi')
    bot.stepClock('-1h')
    await world.advance('18s')
    expect(bot.posts).toEqual([])
    await world.advance('2s')
    expect(bot.posts).toEqual(['re hi'])
  },
)

test.each([
  ['proxy', { status: 413 }, 'client_max_body_size'],
  ['proxy', { status: 502, form: 'plain' }, '502: Bad Gateway'],
  ['proxy', { status: 429, delay: '20s' }, 'rate limit'],
  ['500', {}, 'Internal Server Error'],
  ['503', {}, 'busy'],
  ['drop-request', {}, 'ECONNRESET'],
  ['drop-request', { silent: true }, 'waited'],
])('an upload that always meets %s %j is held within a minute, once, and can be resent', async (kind, options, why) => {
  const { world, bot, ada, server, warnings } = await botIn('0.19', upload)
  const mend = server.inject(kind, { ...options, rate: 1, path: '/media' })
  await ada.say('@bot file')
  await ada.say('@bot next')
  await world.advance('58s')
  expect(bot.posts).toEqual(['re next'])
  expect(warnings('a post was not sent')).toHaveLength(1)
  await bot.restart()
  const held = { id: 'p1', room: 'general', text: 'a "b".bin', isFile: true, note: expect.stringContaining(why) }
  expect(bot.heldPosts()).toMatchObject([held])
  mend()
  await bot.replay()
  await world.advance('30s')
  const files = server.messages('general').flatMap(({ attachments = [] }) => attachments)
  expect(files).toMatchObject([{ size: FILE.length }])
  expect([bot.held(), bot.heldPosts(), bot.database.all('SELECT 1 FROM outbox_files')]).toEqual([[], [], []])
})

test('a handler whose text differs at each try gets one minute and one held copy', async () => {
  let tries = 0
  const { world, bot, ada, server } = await botIn('0.19', (ctx) => ctx.reply(`${ctx.request}, try ${++tries}`))
  server.inject('proxy', { rate: 1, containing: 'cursed, try' })
  await ada.say('@bot cursed')
  await ada.say('@bot next')
  await world.advance('58s')
  expect([bot.posts, bot.heldPosts().length]).toEqual([['next, try 4'], 1])
})

test('replaying the event alone resends its post, and a discarded post leaves nothing', async () => {
  const { world, bot, ada, server } = await botIn('0.19', upload)
  const mend = server.inject('proxy', { status: 413, rate: 1, path: '/media' })
  await ada.say('@bot file')
  await ada.say('@bot file')
  await world.advance('1m')
  mend()
  bot.discard([bot.heldPosts()[1].id])
  await bot.replay([bot.held()[0].id])
  expect([bot.posts.length, bot.heldPosts(), bot.database.all('SELECT 1 FROM outbox_files')]).toEqual([1, [], []])
})

test.each([
  ['a proxy with nothing behind it', 'proxy', {}],
  ['a server that only streams', '500', { path: /message|mcp|ops/ }],
  ["Switch's own rate limit", '429', { path: '/message', delay: '30s' }],
])('an hour of %s gives up no post', async (_, kind, options) => {
  const { world, bot, ada, server, warnings } = await botIn('0.32')
  const mend = server.inject(kind, { ...options, rate: 1 })
  await ada.say('@bot hi')
  await world.advance('1h')
  const stalls = warnings('stalled: A post has waited')
  expect(stalls).toMatchObject([{ post: 'general' }])
  mend()
  await world.advance('1m')
  expect([bot.posts, bot.heldPosts()]).toEqual([['re hi'], []])
})

test.each(['[redacted]', '[REDACTED:KEY]', '******', '<secret>'])(
  'a post that was stored with %s is recognised',
  async (replacement) => {
    const { world, bot, ada, server } = await botIn('0.32', (ctx) => ctx.reply('The key is hunter2, as before.'))
    server.redact('hunter2', replacement)
    server.inject('drop-ack', { path: '/message' })
    await ada.say('@bot key?')
    await world.advance('30s')
    expect(bot.posts).toEqual([`The key is ${replacement}, as before.`])
  },
)

test('a file whose name was changed on the way is recognised', async () => {
  const { world, bot, ada, server } = await botIn('0.19', upload)
  server.inject('drop-ack', { path: '/media' })
  await ada.say('@bot file')
  await world.advance('30s')
  expect(bot.posts).toEqual(['a _b_.bin'])
})

test('a post that history no longer reaches is held, and not sent twice', async () => {
  const { world, bot, ada, server } = await botIn('0.9')
  await ada.say('earlier')
  await world.advance('1m')
  server.inject('drop-ack', { path: '/message' })
  await ada.say('@bot hi')
  bot.crash()
  for (let index = 0; index < 1_050; index++) server.person('ada').say('general', `${index}`)
  await bot.restart()
  await world.advance('30s')
  expect(bot.posts).toEqual(['re hi'])
  expect(bot.heldPosts()).toMatchObject([{ text: 're hi', note: expect.stringContaining('may have landed') }])
})

test('a file that the first release left in the outbox is sent', async () => {
  const { world, bot, server } = await botIn()
  const room = bot.process.wiring.directory.find('general')
  bot.crash()
  const post = JSON.stringify({ body: 'old.txt', file: { data: Buffer.from('hello').toString('base64') } })
  bot.database.run('INSERT INTO outbox (room, post, at) VALUES (?, ?, ?)', room, post, world.clock.now())
  await bot.restart()
  await world.advance('1s')
  expect(server.messages('general').at(-1).attachments).toMatchObject([{ size: 5 }])
})
