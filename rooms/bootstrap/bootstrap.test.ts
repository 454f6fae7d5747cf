import { existsSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { SwitchClient } from '../../framework/switch/client.ts'
import { forgetKey } from '../keys.ts'
import { bench, changeOf, RELEASES } from '../test-support/bench.ts'
import { sampleFiles } from '../test-support/site.ts'
import { renderSteps } from './render.ts'

const titles = ({ steps }) => steps.map(({ title }) => title)

describe.each(RELEASES)('on the %s stand-in', (dialect) => {
  test.each([
    ['a token alone', false],
    ['a gateway login', true],
  ])('with %s, it builds everything once and pushes edits', async (_, hasLogin) => {
    const b = bench(dialect)
    const env = { ...b.token, ...(hasLogin && b.login) }
    const first = await b.run(env)
    expect(first.failures).toEqual([])
    expect(first.left).toEqual(
      hasLogin || dialect === '0.9'
        ? []
        : Array(2).fill(expect.stringMatching(/ignores mentions.*SWITCH_GATEWAY_EMAIL/)),
    )
    const [den, ledger, ...others] = await b.rooms()
    expect(others).toEqual([])
    expect(den).toMatchObject({ description: 'Where friends talk', instructions: 'Be kind.\nGo to bed. Même toi. 🐚' })
    expect([den.agents.sort(), den.listeners.sort()]).toEqual(Array(2).fill(['east', 'north']))
    expect(den.roles.get('soul').exclusive).toBe(true)
    expect(den.documents.get('menu').content).toBe('Soup')
    expect(ledger.instructions).toBe('ROSTER/1 [["east","north"]]')

    b.requests.length = 0
    expect(titles(await b.run(env))).toEqual([])
    expect(b.requests.map(changeOf).filter(Boolean)).toEqual([])

    // The change to the role lies beyond the 200 characters that Switch's listing shows.
    const soul = `${sampleFiles('')['soul.md']}And tea.`
    b.write({ 'rules.md': 'Be kind.\nStay up.', 'soul.md': soul, 'menu.md': 'Tea' })
    b.edit('description: A keeper', 'description: Renamed')
    const edited = await b.run(env)
    expect(titles(edited)).toEqual([
      'agent north',
      'agent east',
      'room den',
      'role soul in den',
      'document menu in den',
    ])
    expect(renderSteps(edited.steps).join('\n')).toContain(
      '      Be kind.\n    - Go to bed. Même toi. 🐚\n    + Stay up.',
    )
    const [after] = await b.rooms()
    expect(after).toMatchObject({ id: den.id, instructions: 'Be kind.\nStay up.' })
    expect([after.roles.get('soul').instructions, after.documents.get('menu').content]).toEqual([soul, 'Tea'])
  })
})

test('a dry run changes nothing, here or on the server', async () => {
  const b = bench()
  expect(titles(await b.run({ ...b.token, ...b.login }, { dryRun: true }))).toContain('room den')
  expect(b.requests.map(changeOf).filter(Boolean)).toEqual([])
  expect(existsSync((await b.site()).home.credentialsFile)).toBe(false)
})

test('an admin with only a login adopts everything, replaces no key, and is told what needs a member', async () => {
  const b = bench()
  await b.run(b.token)
  const local = 'rooms:\n  den: { documents: { map: { content: North } } }'
  b.write({ 'rules.md': 'New rule', 'soul.md': 'New soul', 'menu.md': 'Tea', 'switch.local.yaml': local })
  const outcome = await b.run({ ...b.login, ...b.token, ...b.otherHome })
  expect(titles(outcome)).toEqual([
    'addressing of north',
    'addressing of east',
    'room den',
    'role soul in den',
    'document menu in den',
  ])
  expect(outcome.left).toEqual([expect.stringContaining('map in den is missing, and only a member can create it')])
  const { agents, rooms } = await b.credentials(b.otherHome)
  expect([agents, rooms]).toEqual([{}, (await b.credentials()).rooms])
  expect(await b.run()).toMatchObject({ steps: [{ title: 'document map in den' }], left: [] })
})

test("without a login, a document is left to its creator's key", async () => {
  const b = bench('0.9')
  await b.run(b.token)
  forgetKey(await b.site(), 'north')
  b.write({ 'menu.md': 'Tea' })
  expect(await b.run()).toMatchObject({
    steps: [],
    left: [expect.stringContaining('only its creator, north, can edit it')],
  })
})

test('a running agent is never bound to its room', async () => {
  const b = bench('0.9')
  await b.run(b.token)
  const { agents } = await b.credentials()
  const goOnline = ({ id, apiKey }) => {
    const client = new SwitchClient({
      server: 'http://stand-in.test',
      key: apiKey,
      agentId: id,
      clock: b.clock,
      network: b.network,
    })
    return b.clock.run(client.http.request('GET', `${client.path}/events?timeout=0`))
  }
  const bound = () =>
    b.requests
      .splice(0)
      .filter(({ body }) => String(body).includes('connect_to_room'))
      .map(({ headers }) => headers.authorization)
  await goOnline(agents.north)
  bound()
  b.write({ 'soul.md': 'Second' })
  expect(titles(await b.run())).toEqual(['role soul in den'])
  expect(new Set(bound())).toEqual(new Set([`Bearer ${agents.east.apiKey}`]))

  await goOnline(agents.east)
  b.write({ 'soul.md': 'Third', 'rules.md': 'Rules need no binding' })
  expect(await b.run()).toMatchObject({
    steps: [{ title: 'room den' }],
    left: [expect.stringContaining('would disturb')],
  })
  expect(titles(await b.run(b.login))).toEqual(['role soul in den'])
  expect(bound()).toEqual([])
})

describe('rooms that are already there', () => {
  const withRooms = (...names) => {
    const b = bench('0.9')
    b.standIn.addAgent('stranger')
    return { b, ids: names.map((name) => b.standIn.addRoom({ name, agents: ['stranger'], roles: { old: {} } }).id) }
  }

  test('one is adopted and completed, and nothing is taken from it', async () => {
    const { b, ids } = withRooms('den')
    expect(await b.run(b.token)).toMatchObject({
      left: [],
      failures: [],
      notes: [expect.stringContaining('no chat app'), expect.stringContaining('stranger, the role old')],
    })
    const [den, ledger] = await b.rooms()
    expect([den.id, ledger.name, den.agents.sort(), [...den.roles.keys()].sort()]).toEqual([
      ids[0],
      'ledger',
      ['east', 'north', 'stranger'],
      ['old', 'soul'],
    ])
  })

  test('between two it does not guess, until it is given an id; then a namesake no longer matters', async () => {
    const { b, ids } = withRooms('den', 'den')
    await expect(b.run(b.token)).rejects.toThrow(
      new RegExp(`2 rooms are named den \\(${ids.join(', ')}\\).*rooms.den.id`),
    )
    b.edit('    bridge: default', `    id: ${ids[1]}`)
    await b.run(b.token)
    b.write(sampleFiles(''))
    expect(titles(await b.run(b.token))).toEqual([])
    expect((await b.credentials()).rooms.den.id).toBe(ids[1])
  })

  test('a deleted one is made again', async () => {
    const b = bench('0.9')
    await b.run(b.token)
    b.standIn.deleteRoom('ledger')
    expect(titles(await b.run())).toEqual(['room ledger'])
  })
})

describe('keys', () => {
  test.each([['north'], ['east'], ['north', 'east']])('a name that is taken keeps its key: %s', async (...names) => {
    const b = bench()
    const { id, apiKey } = names.map((name) => b.standIn.addAgent(name))[0]
    for (const _ of [1, 2]) await expect(b.run(b.token)).rejects.toMatchObject({ code: 'name_taken' })
    const client = new SwitchClient({
      server: 'http://stand-in.test',
      key: apiKey,
      agentId: id,
      clock: b.clock,
      network: b.network,
    })
    expect(await b.clock.run(client.rooms())).toEqual([])
  })

  test('one that Switch refuses is reported and not replaced', async () => {
    const b = bench('0.9')
    await b.run(b.token)
    const before = await b.credentials()
    b.standIn.revokeKey('east')
    expect(await b.run(b.token)).toMatchObject({
      steps: [],
      left: [expect.stringContaining('switch-agents rotate east')],
    })
    expect(await b.credentials()).toEqual(before)
  })

  test('a new friend can add their own agent from an empty home', async () => {
    const b = bench('0.9')
    await b.run(b.token)
    b.write({
      'switch.local.yaml':
        'agents:\n  south: { plugin: keeper, config: { ledger: ledger } }\nrooms:\n  ledger: { agents: [north, east, south] }',
    })
    await b.run({ ...b.token, ...b.otherHome })
    expect(Object.keys((await b.credentials(b.otherHome)).agents)).toEqual(['south'])
    expect((await b.rooms())[1].instructions).toBe('ROSTER/1 [["east","north","south"]]')
    // The first home knows nothing of south, who stays in the group all the same.
    b.write({ 'switch.local.yaml': '' })
    expect(titles(await b.run())).toEqual([])
  })
})

test('an external agent is invited once it exists, and is never registered or told of joins', async () => {
  const b = bench('0.9')
  b.write({
    'switch.local.yaml': 'agents:\n  brain: { external: true }\nrooms:\n  den: { agents: [north, east, brain] }',
  })
  expect(await b.run(b.token)).toMatchObject({
    left: [expect.stringContaining('brain is external and does not exist yet')],
    failures: [],
  })
  b.standIn.addAgent('brain')
  expect(titles(await b.run(b.token))).toEqual(['member brain of den'])
  expect((await b.rooms())[0].listeners).not.toContain('brain')
})

test.each([false, true])('bridges, people and visibility (gateway login: %s)', async (hasLogin) => {
  const b = bench('0.9')
  const env = { ...b.token, ...(hasLogin && b.login) }
  await b.run(env)
  const { id } = b.standIn.addBridge('Chat')
  b.standIn.person('mira')
  b.write({
    'switch.local.yaml':
      'rooms:\n  den: { users: [mira, nobody], visibility: private }\n  new: { agents: [east], bridge: chat, users: [mira] }\n  quiet: { agents: [east] }',
  })
  expect(await b.run(env)).toMatchObject({ left: [expect.stringContaining('nobody is not in den')], failures: [] })
  const rooms = await b.rooms()
  expect(rooms.map(({ name, bridgeId, users }) => [name, bridgeId, users])).toEqual([
    ['den', id, ['mira']],
    ['ledger', undefined, []],
    ['new', id, ['mira']],
    ['quiet', undefined, []],
  ])
  expect(rooms[0].visibility.read).toBe(hasLogin ? 'private' : 'public')
  b.edit('bridge: default', 'bridge: Chta')
  await expect(b.run(env)).rejects.toThrow('Did you mean "Chat"?')
})

test.each([
  ['0.9', [], 2],
  ['0.19', ['addressing of north', 'addressing of east'], 0],
])('"addressing: owner" on %s', async (dialect, changes, left) => {
  const b = bench(dialect)
  await b.run({ ...b.token, ...b.login })
  b.edit('anyone', 'owner')
  const outcome = await b.run(b.login)
  expect([titles(outcome), outcome.left.length]).toEqual([changes, left])
})
