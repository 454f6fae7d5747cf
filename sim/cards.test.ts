// The client's approval cards against the stand-in.
import { describe, expect, onTestFinished, test } from 'vitest'
import { SwitchClient } from '../framework/switch/client.ts'
import { listen } from '../framework/switch/sources/listen.ts'
import { VirtualClock } from './clock.ts'
import { inProcessNetwork } from './in-process.ts'
import { StandIn } from './server/index.ts'

const HOUR = 3_600_000

function setUp(dialect, addressing?) {
  const clock = new VirtualClock()
  const standIn = new StandIn({ dialect, clock })
  const { id, apiKey } = standIn.addAgent('ada', { addressing })
  const bare = standIn.addRoom({ name: 'bare', agents: ['ada'] }).id
  standIn.addBridge('chat')
  const room = standIn.addRoom({ name: 'den', agents: ['ada'] }).id
  const network = inProcessNetwork(standIn)
  const client = new SwitchClient({ server: 'http://stand-in.test', key: apiKey, agentId: id, clock, network })
  const { cards } = client
  const open = (more = {}) => clock.run(cards.open({ id: 'c', room, title: 'Deploy?', ...more }))
  /** The ids of the outcomes that a new connection is told of. */
  async function connect() {
    const heard = []
    const stop = new AbortController()
    onTestFinished(() => stop.abort())
    cards.onOutcome((card) => heard.push(card))
    const info = await clock.run(client.operations.info())
    const sink = { events() {}, async flushed() {}, gap() {}, skipped() {} }
    const link = { client, info, sink, signal: stop.signal, position: { connectionId: 'c1', generation: undefined } }
    listen(link, info.transports, () => {}).catch(() => {})
    await clock.advance('1s')
    return heard
  }
  return { clock, standIn, cards, room, bare, open, connect, pat: standIn.person('pat') }
}

test.each(['0.9', '0.19', '0.31', '0.32'])(
  'on %s, cards are shown only where a chat app draws them',
  async (dialect) => {
    const { clock, cards, room, bare } = setUp(dialect)
    expect(await clock.run(cards.shownIn(room))).toBe(['0.31', '0.32'].includes(dialect))
    expect(await clock.run(cards.shownIn(bare))).toBe(false)
  },
)

describe.each(['0.31', '0.32'])('on %s', (dialect) => {
  test('a press is announced at each connect until it is acknowledged', async () => {
    const { clock, standIn, cards, open, connect, pat } = setUp(dialect)
    const id = 'step/1 100%'
    const heard = await connect()
    expect(await open({ id, detail: 'v2' })).toEqual({ state: 'open' })
    expect(standIn.cards('den')).toMatchObject([{ title: 'Deploy?', detail: 'v2', state: 'open' }])
    pat.press(standIn.cards('den')[0].id, 'deny')
    await clock.advance('1s')
    expect(heard).toEqual([id])
    const by = { id: pat.id, name: 'pat', isAgent: false }
    expect(await open({ id, detail: 'v2' })).toEqual({ state: 'answered', approved: false, by })
    expect(await connect()).toEqual([id])
    await clock.run(cards.acknowledge(id))
    expect(await connect()).toEqual([])
  })

  test('an answer in time can still be read after the expiry', async () => {
    const { clock, open, pat } = setUp(dialect)
    const expiresAt = clock.now() + HOUR
    await open({ expiresAt })
    await open({ id: 'ignored', expiresAt })
    pat.press('c', 'approve')
    await clock.advance('2h')
    expect(pat.press('ignored', 'approve')).toBe(false)
    expect(await open({ expiresAt })).toMatchObject({ approved: true })
    expect(await open({ id: 'ignored', expiresAt })).toEqual({ state: 'expired' })
    expect(await open({ id: 'never opened', expiresAt })).toEqual({ state: 'expired' })
  })

  test('a card may last longer than the day that Switch times, and a late answer does not count', async () => {
    const { clock, open, pat } = setUp(dialect)
    const expiresAt = clock.now() + 48 * HOUR
    expect(await open({ expiresAt })).toEqual({ state: 'open' })
    await clock.advance('30h')
    expect(await open({ expiresAt })).toEqual({ state: 'open' })
    await clock.advance('30h')
    pat.press('c', 'approve')
    expect(await open({ expiresAt })).toEqual({ state: 'expired' })
  })
})

test('only someone who may address the agent can answer, and only once', async () => {
  const { standIn, open, pat } = setUp('0.32', 'owner')
  const owner = standIn.person('olive', { owner: true })
  await open()
  expect([pat.press('c', 'approve'), owner.press('c', 'deny'), owner.press('c', 'approve')]).toEqual([
    false,
    true,
    false,
  ])
  expect(await open()).toMatchObject({ approved: false, by: { id: owner.id } })
})

test.each([
  ['A1 yes', undefined, true],
  ['`a1: 2`', undefined, false],
  ['Yes!', 'c', true],
  ['ok', 'c', undefined],
  ['yes', undefined, undefined],
  ['A1 yes please', undefined, undefined],
])('typing %s in reply to %s', async (text, thread, approved) => {
  const { standIn, open, pat } = setUp('0.32')
  await open()
  pat.say('den', text, { thread })
  expect((await open()).approved).toBe(approved)
  expect(standIn.messages('den').at(-1)).toMatchObject({ body: text, thread: undefined })
})

test('closing withdraws a card, and leaves nothing owed if an answer came first', async () => {
  const { clock, cards, open, connect, pat } = setUp('0.32')
  await open()
  await open({ id: 'answered' })
  pat.press('answered', 'approve')
  for (const id of ['c', 'answered', 'unknown']) await clock.run(cards.close(id))
  await clock.run(cards.acknowledge('c'))
  expect(await open()).toEqual({ state: 'closed' })
  expect(await connect()).toEqual([])
})

test.each([
  [{ detail: 'x'.repeat(501) }, 'too_large', 'detail is too long'],
  [{ title: '*'.repeat(251) }, 'too_large', 'title is too long'],
  [{ title: ' ' }, 'refused', '(422: A request needs a title)'],
  [{ title: 'Another question' }, 'conflict', 'different content'],
  [{ room: 'gone' }, 'not_found', 'Room not found'],
])('refusal %#', async (change, code, words) => {
  const { open } = setUp('0.32')
  await open()
  await expect(open(change)).rejects.toMatchObject({ code, message: expect.stringContaining(words) })
})
