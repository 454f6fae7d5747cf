import { describe, expect, test } from 'vitest'
import { setUp } from './test-support/client.ts'

const AS_SESSION = { 'x-switch-connection-id': 'c1', 'x-switch-session-id': 's1' }

async function placed(dialect, options = {}) {
  const world = setUp(dialect)
  const seen = world.ada.listen('protocol=8', options)
  await world.clock.advance(0)
  const connection = { connection_id: 'c1', generation: seen.frames[0].data.generation }
  const place = (placements) => world.ada.call('POST /connection/placements', { ...connection, placements })
  await place({ s1: world.den })
  return { ...world, seen, connection, place }
}

describe.each(['0.31', '0.32'])('with a session placed on %s', (dialect) => {
  test('a control comes as a frame without an id, and as no event', async () => {
    const { pat, clock, seen, den } = await placed(dialect)
    const id = pat.say('den', '!interrupt @ada')
    await clock.advance('1s')
    expect(seen.of('command')).toEqual([])
    expect(seen.of('session_command')).toEqual([
      {
        event: 'session_command',
        data: {
          contractVersion: 1,
          commandId: expect.any(String),
          sessionId: 's1',
          epoch: 'current',
          origin: { surface: 'switch-web', actorId: pat.id, roomId: den, threadId: id, messageId: id },
          body: { type: 'turn.interrupt', turnId: 'current' },
          requesterName: 'pat',
        },
      },
    ])
  })

  test('a control is refused, and not kept, while the socket is down', async () => {
    const { ada, pat, clock, seen, standIn } = await placed(dialect)
    seen.close()
    await clock.advance(0)
    pat.say('den', '!reset @ada')
    const again = ada.listen('protocol=8&start_from=0')
    await clock.advance('1s')
    expect(standIn.messages('den').at(-1).body).toMatch(/^Could not send reset/)
    expect([...again.of('command'), ...again.of('session_command')]).toEqual([])
  })

  test("the session's role is not the connection's to renew", async () => {
    const { ada, clock, standIn } = await placed(dialect)
    await clock.run(ada.call('POST /ops/assume_role', { role: 'lead' }, AS_SESSION))
    const renew = async (headers) => (await ada.call('POST /leases/renew', {}, headers)).body.held
    expect([await renew({}), await renew(AS_SESSION)]).toEqual([false, false])
    expect(await renew({ 'x-switch-connection-id': 's1' })).toBe(true)
    expect(standIn.roleHolders('den', 'lead')).toEqual(['ada'])
  })

  test('a deleted room or a long session id cannot be placed', async () => {
    const { place, den, standIn } = await placed(dialect)
    expect((await place({ ['s'.repeat(65)]: den })).status).toBe(400)
    standIn.deleteRoom(den)
    expect((await place({ s1: den })).status).toBe(404)
  })
})

test('a retry needs a failed turn, and the sender of its message', async () => {
  const { pat, standIn, seen, clock } = await placed('0.32')
  const id = pat.say('den', '@ada try')
  pat.say('den', `!retry @ada ${id}`)
  standIn.failTurn('ada', 'den', id)
  standIn.person('sam').say('den', `!retry @ada ${id}`)
  pat.say('den', `!retry @ada ${id}`)
  await clock.advance(0)
  expect(seen.of('session_command').map(({ data }) => data.body)).toEqual([{ type: 'message.retry', messageId: id }])
  expect(standIn.messages('den').filter(({ body }) => body.startsWith('Could not retry'))).toHaveLength(2)
})

test('0.31 serves the same connection over SSE, with fenced beats and a lapse of 6 s', async () => {
  const { ada, pat, clock, seen, connection } = await placed('0.31', { overSocket: false })
  expect(seen.frames[0].data).toMatchObject({ heartbeat_interval_seconds: 2, position: { s: 2 ** 32 } })
  pat.say('den', '!compact @ada')
  await clock.advance('5s')
  expect(seen.of('session_command')).toHaveLength(1)
  expect((await ada.call('POST /connection/beat', { connection_id: 'c1' })).body.detail.code).toBe('unfenced')
  expect((await ada.call('POST /connection/beat', connection)).status).toBe(200)
  await clock.advance('5s')
  expect(seen.of('evicted')).toEqual([])
  await clock.advance('2s')
  expect(seen.of('evicted')).toMatchObject([{ data: { code: 'heartbeat_lapsed' } }])
})

test('a place past the end of a room gets a gap for that room', async () => {
  const { ada, clock, den } = setUp('0.32')
  const seen = ada.listen(`protocol=9&start_at=${JSON.stringify({ [`r:${den}`]: 999 })}`)
  await clock.advance(0)
  expect(seen.of('gap')).toMatchObject([{ data: { rooms: [den], all_rooms: false } }])
})
