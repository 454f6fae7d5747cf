import { expect, test } from 'vitest'
import { rawClient, setUp } from './test-support/client.ts'

// These follow upstream's source. No real server of 0.31 or 0.32 has been recorded.

test('0.32 has no SSE, beats, tasks or moderation routes', async () => {
  const { ada } = setUp('0.32')
  const sse = await ada.call('GET /events?connection_id=c', undefined, { accept: 'text/event-stream' })
  expect([sse.status, sse.body.detail.code]).toEqual([410, 'transport_removed'])
  for (const line of ['POST /connection/beat', 'GET /tasks', 'GET /moderation/rooms', 'POST /ops/delegate_task']) {
    expect((await ada.call(line)).status).toBe(404)
  }
})

test('an older release fails the upgrade', async () => {
  const { ada, clock } = setUp('0.19')
  const closed = new Promise((onClose) =>
    ada.network.connect('/agents/a/connection/ws', {}, { onMessage() {}, onClose }),
  )
  expect(await clock.run(closed)).toBe(1006)
})

test('pongs keep a connection, and it lapses after 30 s without one', async () => {
  const { ada, bob, clock } = setUp('0.32')
  const [answering, silent] = [ada.listen(), bob.listen('', { pongs: false })]
  await clock.advance('29s')
  expect(silent.closed).toBeUndefined()
  await clock.advance('32s')
  expect([silent.of('evicted')[0].data.code, silent.closed]).toEqual(['heartbeat_lapsed', 1000])
  expect([answering.of('ping').length, answering.closed]).toEqual([6, undefined])
})

test('on 0.31 unaddressed messages settle first, but never overtake or trail a mention in their room', async () => {
  const { ada, pat, clock } = setUp('0.31')
  const seen = ada.listen('protocol=9')
  await clock.advance(0)
  for (const text of ['one', '@ada two', 'three']) pat.say('den', text)
  await clock.advance(0)
  expect(seen.bodies()).toEqual(['one', '@ada two'])
  await clock.advance('1s')
  expect(
    seen.of('message').map(({ id, data }) => [data.payload.body, id !== undefined, Object.keys(data.position)[0]?.[0]]),
  ).toEqual([
    ['one', false, 'r'],
    ['@ada two', true, 's'],
    ['three', false, 'r'],
  ])
})

test.each(['positions', 'tickets'])('%s resume across a restart with no loss or repeat', async (kind) => {
  const { ada, pat, clock, standIn } = setUp('0.32')
  const first = ada.listen(kind === 'positions' ? 'protocol=9' : '')
  await clock.advance(0)
  pat.say('den', '@ada a')
  pat.say('den', 'b')
  await clock.advance('1s')
  standIn.down()
  pat.say('den', 'c')
  pat.say('den', '@ada d')
  standIn.up()
  await clock.advance('1s')
  expect(first.closed).toBe(1012)
  const position = Object.assign({}, ...first.frames.map(({ data }) => data.position))
  const ticket = first.of('message').at(-1).id
  const second = ada.listen(
    kind === 'positions' ? `protocol=9&start_at=${JSON.stringify(position)}` : `start_from=${ticket}`,
  )
  await clock.advance('1s')
  expect([...first.bodies(), ...second.bodies()]).toEqual(['@ada a', 'b', 'c', '@ada d'])
  expect(second.of('gap')).toEqual([])
  if (kind === 'tickets') expect(ticket).toBeGreaterThanOrEqual(2 ** 53 - 2 ** 32)
})

test.each([999_999, 2 ** 53 - 5])('the unknown cursor %d gets a gap with a ticket', async (cursor) => {
  const { ada, clock } = setUp('0.32')
  const seen = ada.listen(`start_from=${cursor}`)
  await clock.advance(0)
  expect(seen.of('gap')[0].data).toMatchObject({
    from_sequence: cursor,
    resumed_at: 2 ** 53 - 2 ** 32,
    all_rooms: true,
  })
})

test('a second open takes over, and a stale generation cannot take it back', async () => {
  const { ada, clock } = setUp('0.32')
  const first = ada.listen()
  await clock.advance(0)
  const second = ada.listen()
  await clock.advance(0)
  expect([first.of('evicted')[0].data.code, first.closed]).toEqual(['taken_over', 1000])
  const stale = ada.listen(`expected_generation=${first.frames[0].data.generation}`)
  await clock.advance(0)
  expect([stale.of('refused')[0].data.detail.code, stale.closed, second.closed]).toEqual([
    'taken_over',
    4409,
    undefined,
  ])
})

test.each([
  ['scope=x', 4400],
  ['start_at=[1]', 4400],
  ['rooms=nowhere', 4403],
  ['protocol=7', 4409],
])('opening with %s is refused with %d', async (query, code) => {
  const { ada, clock } = setUp('0.32')
  const seen = ada.listen(query)
  await clock.advance(0)
  expect([seen.frames.map(({ event }) => event), seen.closed]).toEqual([['refused'], code])
})

test('a bad key closes with 4401 and no frame', async () => {
  const { standIn, clock } = setUp('0.32')
  const seen = rawClient(standIn, { id: 'x', apiKey: 'wrong' }).listen()
  await clock.advance(0)
  expect([seen.frames, seen.closed]).toEqual([[], 4401])
})

test('placements let one connection act in several rooms', async () => {
  const { ada, clock, standIn, den } = setUp('0.32')
  const attic = standIn.addRoom({ name: 'attic', agents: ['ada'] }).id
  const closed = standIn.addRoom({ name: 'closed', agents: ['bob'] }).id
  const seen = ada.listen('protocol=9')
  await clock.advance(0)
  const { generation } = seen.frames[0].data
  const place = (placements: object, fence: object = { generation }) =>
    ada.call('POST /connection/placements', { connection_id: 'c1', placements, ...fence })
  const post = (session: string) =>
    clock.run(
      ada.call(
        'POST /ops/post_message',
        { body: session },
        { 'x-switch-connection-id': 'c1', 'x-switch-session-id': session },
      ),
    )

  expect((await place({ a: den }, {})).body.detail.code).toBe('unfenced')
  expect((await place({ a: den }, { generation: generation - 1 })).body.detail.code).toBe('taken_over')
  expect((await place({ a: den, b: den })).status).toBe(400)
  expect((await place({ a: den, b: attic })).body.rooms).toEqual([den, attic].sort())
  expect((await place({ c: closed })).status).toBe(403)
  await post('a')
  await post('b')
  expect(['den', 'attic'].map((room) => standIn.messages(room).at(-1)?.body)).toEqual(['a', 'b'])
  await place({ b: attic })
  expect((await post('a')).body.detail).toMatch(/^Not connected/)
})

test('a role ends with the connection that took it', async () => {
  const { ada, clock, standIn, den } = setUp('0.32')
  const seen = ada.listen(`rooms=${den}`)
  await clock.advance(0)
  await clock.run(ada.call('POST /ops/assume_role', { role: 'lead' }, { 'x-switch-connection-id': 'c1' }))
  seen.close()
  await clock.advance('29s')
  expect(standIn.roleHolders('den', 'lead')).toEqual(['ada'])
  await clock.advance('2s')
  expect(standIn.roleHolders('den', 'lead')).toEqual([])
})

test('eight refusals on one path turn into 429, and then one more does for twice as long', async () => {
  const { ada, clock, den } = setUp('0.32')
  const post = (room_id: string) => clock.run(ada.call('POST /message', { room_id, content: 'x' }))
  for (const [refusals, seconds] of [
    [8, 60],
    [1, 120],
  ] as const) {
    for (let tries = 0; tries < refusals; tries++) expect((await post('gone')).status).toBe(404)
    expect(await post(den)).toMatchObject({ status: 429, headers: { 'retry-after': String(seconds) } })
    await clock.advance(seconds * 1000)
  }
  expect((await post(den)).status).toBe(200)
})

test('history needs no connection, and gives a command a null body', async () => {
  const { ada, pat, den } = setUp('0.32')
  const id = pat.say('den', '!nonsense')
  const { body } = await ada.call('POST /ops/read_context', { room_id: den, limit: 2 })
  expect(body.result.threads).toMatchObject([{ root: { id, body: null }, replies: [{ sender_name: 'admin' }] }])
})

test('sender_kind is null even for a notice of Switch', async () => {
  const { ada, pat, standIn, clock } = setUp('0.32')
  const seen = ada.listen()
  await clock.advance(0)
  pat.say('den', 'a')
  standIn.sayAs('bob', 'den', 'b')
  pat.say('den', '!c')
  await clock.advance('1s')
  expect(seen.of('message').map(({ data }) => data.payload.sender_kind)).toEqual([null, null, null])
})
