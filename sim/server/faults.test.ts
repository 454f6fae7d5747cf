import { describe, expect, test } from 'vitest'
import { DIALECTS, FAULT_KINDS } from './index.ts'
import { setUp } from './test-support/client.ts'

function withPost(...options: Parameters<typeof setUp>) {
  const world = setUp(...options)
  const post = (content: string, signal?: AbortSignal) =>
    world.ada.call('POST /message', { room_id: world.den, content }, {}, signal)
  return { ...world, post }
}

describe.each(DIALECTS)('on %s', (dialect) => {
  test('a dropped request does not land, and one with a dropped acknowledgement does', async () => {
    const { standIn, clock, post, said } = withPost(dialect)
    for (const kind of ['drop-request', 'drop-ack'] as const) {
      standIn.inject(kind)
      await expect(clock.run(post(kind))).rejects.toMatchObject({ code: 'ECONNRESET' })
    }
    await clock.run(post('fine'))
    expect(said()).toEqual(['drop-ack', 'fine'])
  })

  test('an aborted post is absent at first and lands later', async () => {
    const { clock, post, said } = withPost(dialect)
    const controller = new AbortController()
    const posting = post('late', controller.signal)
    controller.abort(new Error('gave up'))
    await expect(posting).rejects.toThrow('gave up')
    await clock.advance(100)
    expect(said()).toEqual([])
    await clock.advance('1s')
    expect(said()).toEqual(['late'])
  })

  test('an aborted poll eats the next message', async () => {
    const { bob, pat, clock } = setUp(dialect)
    await clock.advance('1s')
    await bob.poll()
    const controller = new AbortController()
    const polling = bob.call('GET /events?timeout=10', undefined, {}, controller.signal).catch(() => 'aborted')
    await clock.advance(500)
    controller.abort()
    await polling
    pat.say('den', '@bob eaten')
    await clock.advance(0)
    pat.say('den', '@bob kept')
    expect(await bob.poll()).toEqual(['@bob kept'])
  })

  test('burst loss hides a message from one live reader and not from history', async () => {
    const { standIn, ada, bob, pat, clock, said } = setUp(dialect)
    await Promise.all([ada.poll(), bob.poll()])
    standIn.inject('burst-loss', { agent: 'bob' })
    pat.say('den', 'one')
    pat.say('den', 'two')
    await clock.advance('1s')
    expect([await ada.poll(), await bob.poll(), said()]).toEqual([['one', 'two'], ['two'], ['one', 'two']])
  })

  test('a restart loses unread events only before 0.31', async () => {
    const { standIn, bob, pat } = setUp(dialect)
    await bob.poll()
    pat.say('den', '@bob unread')
    standIn.down()
    await expect(bob.poll()).rejects.toMatchObject({ code: 'ECONNREFUSED' })
    standIn.up()
    expect(await bob.poll()).toEqual(['0.31', '0.32'].includes(dialect) ? ['@bob unread'] : [])
  })

  test('one seed gives one run, with every fault at once', async () => {
    const run = async (seed: number) => {
      const { standIn, clock, post, bob } = withPost(dialect, seed)
      const seen = bob.listen()
      const lasting = FAULT_KINDS.filter((kind) => kind !== 'delete-room' && kind !== 'revoke-key')
      for (const kind of lasting) standIn.inject(kind, { rate: 0.05 })
      const outcomes: unknown[] = []
      for (let count = 0; count < 150; count++) {
        outcomes.push(
          await clock.run(post(`m${count}`)).then(
            ({ status }) => status,
            ({ code }) => code,
          ),
        )
      }
      expect(new Set(outcomes)).toEqual(new Set([200, 429, 500, 502, 503, 'ECONNRESET']))
      return JSON.stringify([outcomes, seen.frames, standIn.messages('den')])
    }
    const first = await run(7)
    expect(await run(7)).toBe(first)
    expect(await run(8)).not.toBe(first)
  })
})

test.each([
  [10, 200, 200],
  [25, 140, 185],
  [50, 90, 140],
])('of 200 posts sent %d at a time, %d to %d reach a live reader', async (inFlight, least, most) => {
  const { clock, post, bob, said } = withPost('0.19')
  const sender = async () => {
    for (let count = 0; count < 200 / inFlight; count++) await post('x')
  }
  await clock.run(Promise.all(Array.from({ length: inFlight }, sender)))
  const received = (await bob.poll()).length
  expect(said()).toHaveLength(200)
  expect(received).toBeGreaterThanOrEqual(least)
  expect(received).toBeLessThanOrEqual(most)
})

test('a delay holds a request, and a silent drop leaves it waiting', async () => {
  const { standIn, clock, post } = withPost('0.19')
  standIn.inject('delay', { delay: '3s', path: '/message' })
  await clock.run(post('slow'))
  expect(clock.monotonic()).toBe(3005)
  standIn.inject('drop-request', { silent: true })
  await expect(clock.run(post('never'))).rejects.toMatchObject({ code: 'clock_idle' })
})

test('a fault keeps to its agent, path and count, and can be disarmed', async () => {
  const { standIn, ada, bob } = setUp('0.19')
  const status = async (client: typeof ada, line = 'POST /leases/renew') => (await client.call(line)).status
  standIn.inject('500', { agent: 'ada', path: /leases/, times: 2 })
  expect([await status(bob), await status(ada, 'GET /ops')]).toEqual([200, 200])
  expect([await status(ada), await status(ada), await status(ada)]).toEqual([500, 500, 200])
  const stop = standIn.inject('429', { rate: 1, delay: '7s' })
  expect((await ada.call('GET /ops')).headers['retry-after']).toBe('7')
  stop()
  expect(await status(ada)).toBe(200)
})

test('a deleted room is 404 and a revoked key 401', async () => {
  const { standIn, post } = withPost('0.19')
  standIn.inject('delete-room', { room: 'den' })
  expect((await post('x')).status).toBe(404)
  standIn.inject('revoke-key', { agent: 'ada' })
  expect(await post('x')).toMatchObject({ status: 401, body: 'Invalid credentials' })
})

describe.each(['0.19', '0.32'] as const)('a stream on %s', (dialect) => {
  test('goes silent and stays open when it is half open', async () => {
    const { standIn, ada, pat, clock } = setUp(dialect)
    const seen = ada.listen()
    await clock.advance(0)
    standIn.inject('half-open')
    pat.say('den', '@ada unheard')
    await clock.advance('5m')
    expect([seen.frames.length, seen.closed]).toEqual([1, undefined])
  })

  test('carries garbage between its real frames', async () => {
    const { standIn, ada, pat, clock } = setUp(dialect)
    const seen = ada.listen()
    await clock.advance(0)
    standIn.inject('garbage', { rate: 1 })
    for (let count = 0; count < 20; count++) pat.say('den', '@ada x')
    await clock.advance(0)
    expect([seen.bodies().length, seen.frames.length + seen.unreadable]).toEqual([20, 41])
    expect(seen.unreadable).toBeGreaterThan(0)
  })

  test('reports an overflow as a gap', async () => {
    const { standIn, ada, pat, clock } = setUp(dialect)
    const seen = ada.listen()
    await clock.advance(0)
    pat.say('den', '@ada lost')
    standIn.inject('overflow')
    pat.say('den', '@ada kept')
    await clock.advance('1s')
    expect([seen.of('gap').length, seen.bodies()]).toEqual([1, ['@ada kept']])
  })
})
