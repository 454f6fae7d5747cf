import { on, once } from 'node:events'
import { afterEach, beforeEach, expect, it } from 'vitest'
import { WebSocket } from 'ws'
import { channelPings } from './rules.ts'
import { startMattermost } from './server.ts'

let mattermost, team, channel, bot, token

async function call(path, body, bearer = token) {
  const init = { method: 'POST', headers: { authorization: `Bearer ${bearer}` }, body: JSON.stringify(body) }
  const response = await fetch(`${mattermost.url}/api/v4${path}`, init)
  return { status: response.status, ...(await response.json()) }
}

const post = (fields, bearer) => call('/posts', { channel_id: channel.id, message: 'Hello', ...fields }, bearer)
const addChannel = (name) => team.addChannel(team.admin, { name, display_name: name, type: 'O' })

async function connect(token) {
  const socket = new WebSocket(`${mattermost.url}/api/v4/websocket`)
  await once(socket, 'open')
  socket.send(JSON.stringify({ seq: 1, action: 'authentication_challenge', data: { token } }))
  return socket
}

beforeEach(async () => {
  mattermost = await startMattermost()
  team = mattermost.team
  channel = addChannel('desk')
  bot = team.addUser('helper', { isBot: true })
  token = team.issueToken(bot)
  team.admit(bot)
  team.addMember(channel, bot)
})

afterEach(() => mattermost.close())

it('takes a post of 16,383 code points, and keeps nothing of a longer one', async () => {
  expect(await post({ message: '🐚'.repeat(16_383) })).toMatchObject({ status: 201 })
  expect(await post({ message: 'a'.repeat(16_384) })).toMatchObject({
    status: 400,
    id: 'model.post.is_valid.message_length.app_error',
  })
  expect(team.posts.filter(({ type }) => !type)).toHaveLength(1)
})

it('refuses a wrong login, a post from outside the channel, and a reply to a reply', async () => {
  expect(await call('/users/login', { login_id: 'admin', password: 'wrong' })).toMatchObject({ status: 401 })
  expect(await post({}, 'wrong')).toMatchObject({ status: 401 })
  expect(await post({ channel_id: addChannel('annex').id })).toMatchObject({ status: 403 })
  const reply = await post({ root_id: (await post({})).id })
  expect(reply.status).toBe(201)
  expect(await post({ root_id: reply.id })).toMatchObject({ status: 400, id: 'api.post.create_post.root_id.app_error' })
})

it.each([
  ['/bots', { username: 'Helper' }, 'model.user.is_valid.username.app_error'],
  ['/bots', { username: 'helper' }, 'app.user.save.username_exists.app_error'],
  ['/bots', { username: 'wordy', description: 'a'.repeat(1_025) }, 'model.bot.is_valid.description.app_error'],
  ['/channels', { name: 'desk' }, 'store.sql_channel.save_channel.exists.app_error'],
  ['/channels', { name: '' }, 'model.channel.is_valid.1_or_more.app_error'],
  ['/channels', { name: 'a', display_name: 'a'.repeat(65) }, 'model.channel.is_valid.display_name.app_error'],
  ['/channels', { name: 'a', purpose: 'a'.repeat(251) }, 'model.channel.is_valid.purpose.app_error'],
])('refuses bad fields at %s (case %#)', async (path, fields, id) => {
  const body = { display_name: 'A', type: 'O', ...fields }
  expect(await call(path, body, team.issueToken(team.admin))).toMatchObject({ status: 400, id })
})

it("sends a socket the posts of its user's channels only, and hangs up on a wrong token", async () => {
  await once(await connect('wrong'), 'close')
  expect(mattermost.isHeard(channel)).toBe(false)
  const frames = on(await connect(token), 'message')
  const next = async () => JSON.parse((await frames.next()).value[0])
  expect([await next(), await next()]).toMatchObject([{ event: 'hello', seq: 0 }, { seq_reply: 1 }])
  team.post(team.admin, { channel_id: addChannel('annex').id, message: 'Elsewhere' })
  const posted = team.post(team.admin, { channel_id: channel.id, message: 'Here' })
  expect(await next()).toMatchObject({ event: 'posted', seq: 1, data: { post: JSON.stringify(posted) } })
})

it.each(['@all', 'Hi @Channel!', '**@here**', '_@all_', '@all...', 'now.@all', '\\@all', '&#64;all', '`a` @all `b`'])(
  'pings the channel for %j',
  (message) => expect(channelPings(message)).toHaveLength(1),
)

it.each([
  '@\u200ball',
  '`@all`',
  '```\n@all\n```',
  '~~~\n@all',
  '@allen',
  '@all.hands',
  'me@here',
  ':@all:',
  '@all:now',
])('pings nobody for %j', (message) => expect(channelPings(message)).toEqual([]))
