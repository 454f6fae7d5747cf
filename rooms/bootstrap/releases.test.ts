// Where Switch's releases differ in what they show and allow.
import { describe, expect, test } from 'vitest'
import { forgetKey } from '../keys.ts'
import { bench, RELEASES } from '../test-support/bench.ts'

const titles = ({ steps }) => steps.map(({ title }) => title)
const benchWith = (release, text) => bench(release, { 'switch.rooms.yaml': `version: 1\n${text}` })
const LOBBY = 'agents: { bot: {} }\nrooms: { lobby: { agents: [bot] } }'

describe('finding rooms', () => {
  test('one on a later page of the list is adopted', async () => {
    const b = benchWith('0.32', LOBBY)
    b.standIn.addAgent('stranger')
    for (let n = 0; n < 100; n++) b.standIn.addRoom({ name: `room ${n}`, agents: ['stranger'] })
    await b.run(b.token)
    const { lobby } = (await b.credentials()).rooms
    b.write({ 'switch.local.yaml': 'rooms: { lobby: { description: Far down } }' })
    expect((await b.run()).steps).toMatchObject([{ action: 'update' }])
    expect((await b.credentials()).rooms.lobby).toEqual(lobby)
  })

  test('a private one that only the gateway shows is not made again', async () => {
    const b = benchWith(
      '0.32',
      'agents: { other: { external: true } }\nrooms: { lobby: { agents: [other], visibility: private } }',
    )
    b.standIn.addAgent('other')
    await b.run(b.login)
    b.write({
      'switch.local.yaml': 'agents: { bot: { addressing: anyone } }\nrooms: { lobby: { agents: [other, bot] } }',
    })
    await b.run({ ...b.token, ...b.login })
    expect(await b.rooms()).toMatchObject([{ name: 'lobby', agents: expect.arrayContaining(['bot', 'other']) }])
  })
})

describe.each(['0.32', 'unreleased'])('on the %s stand-in', (release) => {
  const MIXED =
    'agents: { bot: { addressing: owner }, brain: { external: true } }\nrooms: { lobby: { agents: [bot, brain] } }'

  test('agents that answer only their different owners are each brought in by someone who may', async () => {
    const b = benchWith(release, MIXED)
    b.standIn.addAgent('brain', { addressing: 'owner' })
    const outcome = await b.run({ ...b.token, ...b.login })
    expect([titles(outcome), outcome.failures]).toEqual([['agent bot', 'room lobby', 'member brain of lobby'], []])
    expect(outcome.notes).toContainEqual(expect.stringContaining('No person can mention bot'))
  })

  test('one that nobody here may bring in costs only its own place', async () => {
    const b = benchWith(release, MIXED)
    b.standIn.addAgent('brain', { addressing: 'owner' })
    const { failures } = await b.run(b.token)
    expect(failures).toEqual([expect.stringMatching(/^member brain of lobby: .*may mention brain.*addressing: anyone/)])
    expect((await b.rooms())[0].agents).toEqual(['bot'])
  })

  test("a document is left to its creator's key, even with a login", async () => {
    const b = bench(release)
    await b.run({ ...b.token, ...b.login })
    forgetKey(await b.site(), 'north')
    b.write({ 'menu.md': 'Tea' })
    const left = [expect.stringMatching(/only its creator, north, can edit it. The gateway cannot/)]
    expect(await b.run(b.login)).toMatchObject({ steps: [], failures: [], left })
  })

  test("a room with no chat app is shown to the token's owner, unless it is a ledger", async () => {
    const b = bench(release)
    await b.run({ SWITCH_REGISTRATION_TOKEN: b.standIn.personalToken() })
    const creations = b.requests.filter(({ url }) => url.endsWith('/create_room')).map(({ body }) => JSON.parse(body))
    expect(creations.map(({ name, include_owner }) => [name, include_owner])).toEqual([
      ['den', true],
      ['ledger', undefined],
    ])
  })
})

test('where only an owner may change a room, a key is told so, and so is a manifest that says otherwise', async () => {
  const b = benchWith(
    'unreleased',
    'agents: { bot: { addressing: anyone } }\nrooms: { lobby: { agents: [bot], visibility: public } }',
  )
  const advised = '{ read: public, write: private }'
  expect((await b.run({ ...b.token, ...b.login })).left).toEqual([expect.stringContaining(advised)])
  b.edit('public', advised)
  expect(await b.run(b.login)).toMatchObject({ steps: [], left: [] })
  b.write({ 'switch.local.yaml': 'rooms: { lobby: { instructions: Hush } }' })
  expect((await b.run()).failures).toEqual([
    expect.stringMatching(/owner or an admin may change it: set SWITCH_GATEWAY_EMAIL/),
  ])
  expect(titles(await b.run(b.login))).toEqual(['room lobby'])
})

describe('done means done', () => {
  test.each(
    RELEASES.flatMap((release) => [
      [release, false],
      [release, true],
    ]),
  )('on %s (gateway login: %s), a person is added in any spelling, or left to do', async (release, hasLogin) => {
    const b = benchWith(release, 'agents: { bot: {} }\nrooms: { lobby: { agents: [bot], bridge: default } }')
    const env = { ...b.token, ...(hasLogin && b.login) }
    b.standIn.addBridge('Chat')
    b.standIn.person('ada')
    await b.run(env)
    b.write({ 'switch.local.yaml': 'rooms: { lobby: { users: ["@Ada", bob] } }' })
    const said = []
    const left = [expect.stringMatching(/^bob is not in lobby.*join the room's channel/)]
    expect(await b.run(env, { onApplied: ({ title }) => said.push(title) })).toMatchObject({ left, failures: [] })
    expect([said, (await b.rooms())[0].users]).toEqual([['user Ada in lobby'], ['ada']])
    expect(await b.run(env)).toMatchObject({ steps: [], left })
    b.standIn.person('bob').join('lobby')
    expect(await b.run(env)).toMatchObject({ steps: [], left: [] })
  })

  test('a change that Switch accepts and does not make is left to do', async () => {
    const b = benchWith('0.19', LOBBY)
    await b.run(b.token)
    b.write({ 'switch.local.yaml': 'rooms: { lobby: { instructions: Hush } }' })
    const network = b.intercepting(({ url }) => (url.endsWith('/update_room') ? [200, { result: {} }] : undefined))
    const left = [expect.stringContaining('accepted room lobby (instructions) but does not show it')]
    expect(await b.run({}, { network })).toMatchObject({ steps: [], left })
  })
})

test.each([
  ['0.9', [], ['display name', 'icon']],
  ['0.19', ['icon'], ['display name']],
  ['0.31', ['display name', 'icon'], []],
  ['0.32', ['display name', 'icon'], []],
])('on %s, a display name and an icon are set and kept in step, or noted', async (release, kept, noted) => {
  const b = benchWith(release, 'agents: { bot: { displayName: Old Bot, icon: "https://example.com/Old.png" } }')
  const first = await b.run(b.token)
  expect([titles(first), first.left]).toEqual([['agent bot'], []])
  expect(first.notes.flatMap((note) => /shows no (.*) for agents/.exec(note)?.[1] ?? [])).toEqual(noted)
  b.edit('Old', 'New')
  expect((await b.run()).left).toEqual(
    kept.map((field) => expect.stringMatching(`${field} of bot.*SWITCH_GATEWAY_EMAIL`)),
  )
  expect(titles(await b.run(b.login))).toEqual(kept.map((field) => `${field} of bot`))
  expect(await b.run()).toMatchObject({ steps: [], left: [] })
})

describe('an answer in an unknown shape', () => {
  async function runWith(operation, fields) {
    const b = bench('0.32')
    await b.run({ ...b.token, ...b.login })
    const network = b.intercepting(async ({ url }, real) =>
      url.endsWith(operation) ? [200, { result: { ...(await real()).result, ...fields } }] : undefined,
    )
    return b.run({}, { network })
  }

  test.each([
    ['get_agent_detail', { addressing: 7 }, 'addressing is not checked'],
    ['get_room_detail', { join_event_listeners: {} }, 'join events are not checked'],
    ['get_room_detail', { agent_statuses: [] }, 'every agent is taken to be running'],
  ])('from %s, %j, is one note and no change', async (operation, fields, lost) => {
    const { steps, left, notes } = await runWith(operation, fields)
    expect([steps, left, notes.filter((note) => note.includes(lost)).length]).toEqual([[], [], 1])
  })

  test('stops the run where a guess would overwrite something', async () => {
    const message = expect.stringMatching(/(?=.*get_room_detail)(?=.*instructions)/)
    await expect(runWith('get_room_detail', { instructions: ['Be kind'] })).rejects.toMatchObject({
      code: 'unexpected_answer',
      message,
    })
  })
})
