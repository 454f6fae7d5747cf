import { expect, test } from 'vitest'
import { bench, RELEASES } from '../test-support/bench.ts'

const benchWith = (release, room) =>
  bench(release, {
    'switch.rooms.yaml': `version: 1\nagents: { bot: {} }\nrooms: { lobby: { agents: [bot], ${room} } }`,
  })

async function lobbyOf(b) {
  const { agents, rooms } = await b.credentials()
  return b.clock.run(b.client(agents.bot).call('get_room_detail', { room_id: rooms.lobby.id }))
}

test.each([
  ['0.9', { running: false }, 'chat is not running'],
  ['0.19', { channels: 'none' }, 'cannot make channels in chat'],
  ['0.32', { running: false }, 'chat is not running'],
  ['unreleased', { channels: 'public' }, 'cannot make a private channel in chat'],
  ['unreleased', { channels: 'linked' }, 'no person owns bot'],
])('on %s, a room whose chat app is %j is made without it, and joins it later', async (release, options, words) => {
  const b = benchWith(release, 'bridge: default, visibility: private, users: [pat]')
  const { id } = b.standIn.addBridge('chat', options)
  b.standIn.person('pat')
  const left = [expect.stringContaining(words)]
  expect(await b.run(b.token)).toMatchObject({ failures: [], left })
  expect(await b.run()).toMatchObject({ steps: [], failures: [], left })
  expect(await lobbyOf(b)).toMatchObject({ bridge_id: null })
  b.standIn.addBridge('chat', { running: true, channels: 'any' })
  expect(await b.run()).toMatchObject({ failures: [], left: [] })
  expect(await lobbyOf(b)).toMatchObject({ bridge_id: id, connected_user_names: ['pat'] })
})

test.each([
  [{ running: false }, 'is not running'],
  [{ channels: 'none' }, 'cannot make channels'],
  [{ channels: 'public' }, 'cannot make a private channel'],
])('a gateway login with no key is told of a chat app that is %j', async (options, words) => {
  const b = bench('unreleased', {
    'switch.rooms.yaml':
      'version: 1\nagents: { bot: { external: true } }\nrooms: { lobby: { agents: [bot], bridge: chat, visibility: private } }',
  })
  b.standIn.addAgent('bot')
  b.standIn.addBridge('chat', options)
  expect(await b.run(b.login)).toMatchObject({ failures: [], left: [expect.stringContaining(words)] })
})

test('a chat app without private channels still takes a public room', async () => {
  const b = benchWith('unreleased', 'bridge: default')
  const { id } = b.standIn.addBridge('chat', { channels: 'public' })
  expect(await b.run(b.token)).toMatchObject({ failures: [], left: [] })
  expect(await lobbyOf(b)).toMatchObject({ bridge_id: id })
})

test.each(
  RELEASES.flatMap((release) => [
    [release, 'visibility: private', 'channel_private'],
    [release, 'visibility: public', 'channel_public'],
  ]),
)('on %s, a room with "%s" that joins a chat app later gets a %s', async (release, visibility, channel_type) => {
  const b = benchWith(release, `bridge: default, ${visibility}`)
  await b.run(b.token)
  const { id } = b.standIn.addBridge('chat')
  await b.run()
  expect(await lobbyOf(b)).toMatchObject({ bridge_id: id, channel_type })
})

test.each([
  [400, false],
  [403, false],
  [409, false],
  [409, true],
])('an owner who is refused with %i (room made all the same: %s) leaves one room', async (status, isMade) => {
  const b = benchWith('0.32', 'description: Hall')
  let refusals = 0
  const network = b.intercepting(async ({ url, body }, real) => {
    if (!url.endsWith('/create_room') || !JSON.parse(body).include_owner) return undefined
    if (isMade) await real()
    refusals++
    return [status, { detail: 'Your owner cannot join this chat.' }]
  })
  const outcome = await b.run({ SWITCH_REGISTRATION_TOKEN: b.standIn.personalToken() }, { network })
  expect([outcome.failures, refusals]).toEqual([[], 1])
  expect(await b.rooms()).toMatchObject([{ name: 'lobby', agents: ['bot'] }])
})
