import { afterAll, beforeAll, expect, it } from 'vitest'
import { switchUnderTest } from '../test-support/server.ts'
import { channelPings, LONGEST_POST } from './rules.ts'
import { connectChat } from './test-support/chat.ts'
import { newSuffix, Office } from './test-support/office.ts'
import { eventually, until } from './test-support/wait.ts'

const suffix = newSuffix()
const [helper, witness, desk, lobby, annex] = ['helper', 'witness', 'desk', 'lobby', 'annex'].map(
  (name) => name + suffix,
)
/** 70,000 characters, in lines that all differ. */
const STORY = Array.from({ length: 3_500 }, (_, line) => `Line ${String(line).padStart(4, '0')} of 🐚 café.\n`).join('')
const PLUGIN = `import { readFileSync } from 'node:fs'
import { definePlugin, isPerson, z } from 'switch-agents'
export default definePlugin({
  name: 'helper',
  setup(agent) {
    agent.on('join', async (ctx) => {
      if (isPerson(ctx.sender)) await ctx.reply('Welcome, ' + ctx.sender.name)
      ctx.log.info({ name: ctx.sender.name, where: ctx.room.name }, 'joined')
    })
    agent.on('message', (ctx) => ctx.log.info({ text: ctx.text }, 'heard'))
    agent.command('hello', (ctx) => ctx.reply('Hello, ' + ctx.sender.name))
    agent.command('tag', (ctx) => ctx.reply('Tagged'))
    agent.command('say', { args: z.object({ text: z.string() }) }, (ctx) => ctx.reply(ctx.args.text))
    agent.command('alarm', (ctx) => ctx.reply('@channel the kettle is on'))
    agent.command('story', (ctx) => ctx.reply(readFileSync('story.txt', 'utf8')))
    agent.command('order', async (ctx) => {
      const answer = await ctx.ask('Tea or coffee?')
      await ctx.reply(answer.request + ' for ' + answer.sender.name)
    })
    agent.on('message', (ctx) => ctx.attachments.length > 0, async ({ attachments, mentioned, recovered, reply }) => {
      const files = await Promise.all(attachments.map(async (file) => [file.name, String(await file.download())]))
      await reply(JSON.stringify({ mentioned, recovered, files }))
    })
  },
})`

let server, chat, office, running, ada

const postsOfHelper = (room = desk) => chat.posts(room).filter(({ from }) => from === helper)
const joinsIn = (room) => running.logs.filter(({ msg, where }) => msg === 'joined' && where === room)

/** What the helper posts from now on. */
function watch() {
  const before = postsOfHelper().length
  return () => postsOfHelper().slice(before)
}

/** Everything that the helper posts for `text`. A room's events run in order, so its answer to "hello" marks the end. */
async function answersTo(text) {
  const posts = watch()
  await ada.say(desk, text)
  // Switch's bridge relays posts side by side, so a second one could overtake the first.
  await until(() => running.logs.some((line) => line.msg === 'heard' && line.text === text))
  await ada.say(desk, `@${helper} hello`)
  await eventually(() => posts().at(-1)?.text).toBe('Hello, ada')
  return posts()
    .slice(0, -1)
    .map((post) => post.text)
}

function setRoom(name, users) {
  office.manifest.rooms[name] = { bridge: chat.bridge, agents: [helper, witness], users }
  return office.bootstrap()
}

beforeAll(async () => {
  server = await switchUnderTest()
  chat = await connectChat(server)
  office = new Office(server, { 'helper.mjs': PLUGIN, 'story.txt': STORY })
  office.manifest.agents = { [helper]: { plugin: './helper.mjs', addressing: 'anyone' }, [witness]: {} }
  expect(await setRoom(desk, [])).toMatchObject({ failures: [], left: [] })
  running = await office.run(helper)
  ada = chat.person('ada')
  await ada.join(desk)
  await until(() => postsOfHelper().some(({ text }) => text === 'Welcome, ada'))
})

afterAll(async () => {
  await office?.close().finally(() => chat.close())
  await server.close()
})

it('answers a mention, in its thread if it has one', async () => {
  const posts = watch()
  const thread = await ada.say(desk, `@${helper} hello`)
  await eventually(posts).toMatchObject([{ text: 'Hello, ada', thread: undefined }])
  await ada.say(desk, `@${helper} tag`, { thread })
  await eventually(posts).toMatchObject([{}, { text: 'Tagged', thread }])
})

it('takes the answer to its question from the person whom it asked', async () => {
  const mira = chat.person('mira.k')
  await mira.join(desk)
  await eventually(() => postsOfHelper().at(-1).text).toBe('Welcome, mira.k')
  const posts = watch()
  await mira.say(desk, `@${helper} order`)
  await eventually(posts).toMatchObject([{ text: 'Tea or coffee?' }])
  expect(await answersTo('Coffee')).toEqual([])
  await mira.say(desk, 'Tea')
  await eventually(() => posts().at(-1).text).toBe('Tea for mira.k')
})

it('shows the whole of a 70,000-character reply', async () => {
  const parts = await answersTo(`@${helper} story`)
  const linesOf = (text) => text.split('\n').filter(Boolean)
  expect([...STORY].length).toBeGreaterThanOrEqual(70_000)
  expect(parts.flatMap(linesOf).length).toBe(linesOf(STORY).length)
  expect(parts.flatMap(linesOf)).toEqual(linesOf(STORY))
  for (const part of parts) expect([...part].length).toBeLessThanOrEqual(LONGEST_POST)
})

it('runs a command whose mention is in bold', async () => {
  expect(await answersTo(`**@${helper}** tag`)).toEqual(['Tagged'])
})

it.each([
  'wake up @channel @all @here',
  'wake up @CHANNEL. _@all_ (@here) now.@all',
  // Switch's adapter cuts this to "@channel".
  'wake up @channel:now',
])('pings nobody by repeating "%s"', async (words) => {
  const answers = await answersTo(`@${helper} say ${words}`)
  expect(answers).toEqual([expect.stringMatching(/^wake up .*channel/i)])
  expect(channelPings(answers[0])).toEqual([])
})

it('pings everyone when the plugin itself says so', async () => {
  expect((await answersTo(`@${helper} alarm`)).flatMap(channelPings)).toEqual(['@channel'])
})

it("welcomes people, and none of Switch's own accounts", async () => {
  const welcomes = () => postsOfHelper(lobby).flatMap(({ text }) => /^Welcome, (.*)/.exec(text)?.[1] ?? [])
  await setRoom(lobby, [])
  await ada.join(lobby)
  await eventually(welcomes).toContain('ada')
  // Switch's answer to this brings its bot into a real channel.
  await ada.say(lobby, '!list-agents')
  if (server.real) await eventually(() => chat.members(lobby)).toContain('switch-admin')
  await chat.person('grace').join(lobby)
  await eventually(welcomes).toContain('grace')
  if (server.real) await eventually(() => joinsIn(lobby).map(({ name }) => name)).toContain('switch-admin')
  expect(welcomes()).toEqual(['ada', 'grace'])
  if (server.real) expect(await office.cli('check')).not.toContain('switch-admin')
})

it('adds a user whose name is written with a capital', async () => {
  await setRoom(annex, [])
  await chat.person('lin').join(desk)
  expect(await setRoom(annex, ['Lin'])).toMatchObject({ failures: [], left: [] })
  await eventually(() => chat.members(annex)).toContain('lin')
  expect(await office.bootstrap()).toMatchObject({ steps: [], left: [] })
})

it('leaves a user whom Switch has not seen to do, until they have been in a channel', async () => {
  await setRoom(annex, [])
  const noor = chat.person('noor')
  expect(await setRoom(annex, ['noor'])).toMatchObject({ steps: [], left: [expect.stringContaining('noor')] })
  await noor.join(desk)
  expect(await office.bootstrap()).toMatchObject({ failures: [], left: [] })
  await eventually(() => chat.members(annex)).toContain('noor')
})

it('recovers a mention with two files as one mention, after a restart of the server', async ({ skip }) => {
  const headers = { authorization: `Bearer ${office.keyOf(witness)}` }
  const { status } = await fetch(`${server.url}/version`, { headers })
  skip(status === 404, "Switch 0.9's adapter relays no files but images")
  await answersTo('Back in a minute.')
  await running.stop()
  const files = [
    { name: 'first.txt', data: 'one', type: 'text/plain' },
    { name: 'second.txt', data: 'two', type: 'text/plain' },
  ]
  await ada.say(desk, `@${helper} keep these`, { files })
  const history = async () => JSON.stringify(await office.client(witness).history(office.roomId(desk), { limit: 5 }))
  await eventually(history).toContain('second.txt')
  await server.restart()
  await ada.join(desk)

  running = await office.run(helper)
  const reports = () => postsOfHelper().flatMap(({ text }) => (text.startsWith('{') ? JSON.parse(text) : []))
  await eventually(() => JSON.stringify(reports())).toContain('second.txt')
  await answersTo('Thank you.')
  expect(reports()).toEqual([{ mentioned: true, recovered: true, files: files.map(({ name, data }) => [name, data]) }])
})
