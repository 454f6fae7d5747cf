import { expect, test } from 'vitest'
import { DIALECTS } from './index.ts'
import { setUp } from './test-support/client.ts'

/** `ada` is connected, with `den` claimed. */
async function listening(dialect, options = {}) {
  const world = setUp(dialect, 1, options)
  const { ada, clock, den } = world
  const seen = ada.listen(`rooms=${den}`)
  await clock.advance(0)
  const run = (name, input = {}) => clock.run(ada.call(`POST /ops/${name}`, input, { 'x-switch-connection-id': 'c1' }))
  const history = async (input = {}) => (await run('read_context', input)).body.result
  const heard = async (event = 'message') => {
    await clock.advance('1s')
    return seen.of(event).map(({ data }) => data.payload)
  }
  return { ...world, run, history, heard }
}

test('a sender id replaces what is not a letter or digit, and still tells people apart', () => {
  const { standIn } = setUp('0.19')
  expect(standIn.person('Mira.K').id).toMatch(/-mira-k:localhost$/)
  expect(new Set(['mira.k', 'mira-k', '李', '王', '李'].map((name) => standIn.person(name).id)).size).toBe(4)
})

test('a control with no target is answered, and history names its sender by id', async () => {
  const { pat, history } = await listening('0.19')
  pat.say('den', '!reset')
  expect((await history()).threads.at(-1)).toMatchObject({
    root: { sender_name: pat.id, body: null },
    replies: [{ sender_name: 'admin', body: expect.stringMatching(/^`!reset` needs a target/) }],
  })
})

test("a bridged room is joined by the bridge, and after Switch's first notice by its bot", async () => {
  const { standIn, ada, pat } = setUp('0.19')
  standIn.addBridge('Chat')
  const { id } = standIn.addRoom({ name: 'hall', agents: ['ada'] })
  pat.say('hall', '!nonsense')
  pat.say('hall', '!nonsense')
  const { events } = (await ada.call(`GET /rooms/${id}/history`)).body
  const joined = events.filter(({ body }) => body.endsWith('joined the room')).map(({ sender }) => sender)
  expect(joined.sort()).toEqual([
    '@switch-admin:localhost',
    expect.stringMatching(/^@switch-agent-/),
    expect.stringMatching(/^@switch-bridge-mattermost-chat-[0-9a-f]{8}:localhost$/),
    pat.id,
    expect.stringMatching(/^@switch-mattermost-[0-9a-f-]{36}-switch-admin:localhost$/),
    '@switch-resource-manager:localhost',
  ])
})

test.each(DIALECTS)('on %s people never see a post of more than 16,383 characters', (dialect) => {
  const { standIn } = setUp(dialect)
  for (const text of ['🦀'.repeat(16_383), 'x'.repeat(16_384)]) standIn.sayAs('ada', 'den', text)
  expect(standIn.messages('den').slice(-2)).toMatchObject([{ shown: true }, { shown: false }])
})

test('@channel pings the room on 0.19; later only a top-level message to everyone does', async () => {
  const old = setUp('0.19').standIn
  for (const text of ['up @channel.', 'hi @allison']) old.sayAs('ada', 'den', text)
  expect(old.messages('den').slice(-2)).toMatchObject([{ pingsRoom: true }, { pingsRoom: false }])

  const { standIn, run } = await listening('0.31')
  const thread_id = standIn.sayAs('ada', 'den', 'up @channel')
  const page = { body: 'up', target_names: ['everyone'] }
  expect((await run('send_targeted_message', { ...page, thread_id })).status).toBe(400)
  expect((await run('send_targeted_message', page)).body.result.target_statuses).toEqual({ everyone: 'no_bridge' })
  expect(standIn.messages('den').slice(-2)).toMatchObject([
    { pingsRoom: false },
    { body: '@everyone up', pingsRoom: true },
  ])
})

test.each([
  ['0.31', 'tpyo'],
  ['0.32', 'typo'],
])('on %s history reads "%s" after an edit, and no agent is told', async (dialect, body) => {
  const { standIn, pat, history, heard } = await listening(dialect)
  const id = pat.say('den', 'tpyo')
  await heard()
  standIn.editMessage('den', id, 'typo')
  expect((await history()).threads.at(-1).root.body).toBe(body)
  expect(await heard()).toMatchObject([{ body: 'tpyo' }])
})

test('a deleted message leaves its replies under a stub, takes no more, and is not delivered late', async () => {
  const { standIn, pat, bob, run, history } = await listening('0.32')
  const id = pat.say('den', '@bob oops')
  standIn.deleteMessage('den', id)
  expect((await history()).threads.at(-1)).toMatchObject({ root: { id, sender: null, elided: true }, replies: [{}] })
  expect((await run('post_message', { body: 'hm', thread_id: id })).status).toBe(400)
  expect(await bob.poll()).toEqual([])
})

test('from 0.31 several files are one entry of history, and a page holds 500', async () => {
  const { pat, history } = await listening('0.31')
  for (let count = 0; count < 500; count++) pat.say('den', 'chat')
  pat.say('den', 'two', { files: ['a', 'b'].map((name) => ({ name, data: name })) })
  const { threads, truncated } = await history({ limit: 1_000 })
  expect([threads.length, truncated, threads.at(-1).root.attachments.length]).toEqual([499, true, 2])
})

test('a guardrail changes what is stored, and says so until it is turned off', async () => {
  const { standIn, run, said } = await listening('0.32')
  const turnOff = standIn.redact(/\d+/, '$&#')
  const post = async () => (await run('post_message', { body: 'pin 12 34' })).body.result.trust
  expect(await post()).toEqual({ outcome: 'redacted', delivered: 'pin $&# $&#' })
  turnOff()
  expect([await post(), said()]).toEqual([undefined, ['pin $&# $&#', 'pin 12 34']])
  expect(() => setUp('0.19').standIn.redact('a', 'b')).toThrow('Use the dialect 0.31 or 0.32.')
})

test('a spent budget refuses posts without Retry-After, and stops mentions', async () => {
  const { standIn, pat, run, heard } = await listening('0.32')
  const renew = standIn.spendBudget('ada')
  const { status, headers } = await run('post_message', { body: 'x' })
  expect([status, headers['retry-after']]).toEqual([429, undefined])
  pat.say('den', '@ada hello')
  expect(await heard()).toMatchObject([{ addressed: false }])
  expect(standIn.messages('den').at(-1).body).toMatch(/^@pat Agent ada has reached its budget/)
  renew()
  expect((await run('post_message', { body: 'x' })).status).toBe(200)
})

test('someone in Console speaks, and is no participant', async () => {
  const { standIn, run, heard } = await listening('0.32')
  standIn.person('kim', { console: true }).say('den', '@ada hello')
  expect(await heard()).toMatchObject([{ sender: expect.stringMatching(/^@switch-member-/), sender_role: 'member' }])
  expect((await run('list_participants')).body.result.map(({ name }) => name)).toEqual(['ada', 'bob', 'pat'])
})

test('only a message that addresses the agent says who sent it and why it came', async () => {
  const { standIn, pat, heard } = await listening('0.32')
  const boss = standIn.person('boss', { owner: true })
  const thread = boss.say('den', 'aside')
  boss.say('den', 'more', { thread, routeTo: 'ada' })
  pat.say('den', 'anyone?', { routeTo: 'ada', routedAs: 'decided' })
  expect(await heard()).toMatchObject([
    { addressed: false, sender_role: null, sender_owns_agent: false, follow_up: null, routed: false },
    { addressed: true, sender_role: 'admin', sender_owns_agent: true, follow_up: 'thread_follow_up', routed: false },
    { addressed: true, sender_owns_agent: false, follow_up: null, routed: true, routed_reason: 'decided' },
  ])
  expect(() => pat.say('den', '@bob hi', { routeTo: 'ada' })).toThrow('mentions nobody')
})

test.each(DIALECTS)('on %s every message of a direct chat is addressed', async (dialect) => {
  const { standIn, pat, ada } = setUp(dialect)
  standIn.addRoom({ name: 'dm', agents: ['ada'], direct: true })
  pat.say('dm', 'hello')
  const { events } = (await ada.call('GET /notifications?timeout=0')).body
  expect(events).toMatchObject([{ channel_type: 'direct', payload: { body: 'hello', addressed: true } }])
})

test.each([false, true])('whether a departure is announced follows unreleased: %s', async (unreleased) => {
  const { pat, heard, history } = await listening('0.32', { unreleased })
  pat.leave('den')
  const payload = {
    member: pat.id,
    member_name: 'pat',
    timestamp: expect.any(Number),
    listening: false,
    removed_by: null,
  }
  expect(await heard('room_leave')).toEqual(unreleased ? [payload] : [])
  expect((await history()).threads.some(({ root }) => root.kind === 'room_leave')).toBe(unreleased)
})

test('unreleased, an agent has 30 posts at once and then two a second, of a limited length', async () => {
  const { run, clock } = await listening('0.32', { unreleased: true })
  const post = async (body = 'x') => (await run('post_message', { body })).status
  expect(await post('x'.repeat(65_537))).toBe(422)
  for (let count = 0; count < 30; count++) expect(await post()).toBe(200)
  expect(await post()).toBe(429)
  await clock.advance(500)
  expect(await post()).toBe(200)
})
