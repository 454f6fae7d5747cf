import { expect, test } from 'vitest'
import { StandIn } from './index.ts'
import { rawClient, setUp } from './test-support/client.ts'
import { rawGateway } from './test-support/gateway.ts'

async function loggedIn(dialect, options = {}) {
  const world = setUp(dialect, 1, options)
  return { ...world, ...(await rawGateway(world.standIn)) }
}

const room = (agent_names, fields = {}) => ({ name: 'new', description: '', agent_names, ...fields })

test('an agent is shown a policy on 0.31, and on 0.32 a summary with only its own rules', async () => {
  const detail = async (dialect, whose) => {
    const { register, ada } = await loggedIn(dialect)
    const eve = await register('eve')
    return (await (whose === 'own' ? eve : ada).call('POST /ops/get_agent_detail', { agent_id: eve.id })).body.result
  }
  const rules = [{ owner: true, owner_agents: true, platform: false }]
  const [old, own, other] = [await detail('0.31', 'own'), await detail('0.32', 'own'), await detail('0.32', 'other')]
  expect([old.addressing, old.addressing_policy, old.owner_name]).toMatchObject([
    undefined,
    { rules },
    'Agent Bootstrap',
  ])
  expect([own.addressing_policy, own.addressing]).toMatchObject([undefined, { rules }])
  expect(other.addressing).toEqual({ policy: 'owner_and_owner_agents' })
})

test('list_all_rooms is an array on 0.31, and on 0.32 pages through what the owner may read', async () => {
  const { ada } = setUp('0.31')
  expect((await ada.call('POST /ops/list_all_rooms')).body.result).toMatchObject([{ name: 'den' }])
  expect((await ada.call('POST /ops/list_all_rooms', { limit: 1 })).status).toBe(400)

  const { call, register } = await loggedIn('0.32')
  await call('POST /rooms', room(['ada'], { name: 'secret', read_visibility: 'private', write_visibility: 'private' }))
  await call('POST /rooms', room(['ada']))
  const eve = await register('eve')
  const list = (input) => eve.call('POST /ops/list_all_rooms', input)
  const first = (await list({ limit: 1 })).body.result
  const second = (await list({ limit: 1, cursor: first.next_cursor })).body.result
  expect([first.rooms, second]).toMatchObject([[{ name: 'den' }], { rooms: [{ name: 'new' }], next_cursor: null }])
  expect([(await list({ limit: 501 })).status, (await list({ cursor: 'x' })).status]).toEqual([400, 400])
})

test('on 0.32 even an admin cannot bring in an agent that would not answer them', async () => {
  const { call, register, den, ada } = await loggedIn('0.32')
  const eve = await register('eve')
  const invite = async () => (await call(`POST /rooms/${den}/agents`, { agent_ids: [eve.id] })).status
  expect((await call('POST /rooms', room(['ada', 'eve']))).status).toBe(403)
  expect((await ada.call('POST /ops/create_room', room(['ada', 'eve']))).status).toBe(403)
  expect((await call('GET /rooms')).body).toHaveLength(1)
  expect(await invite()).toBe(403)
  await call(`PUT /agents/${eve.id}/addressing-policy`, { policy: null })
  expect(await invite()).toBe(200)
})

test.each([
  ['0.19', 200],
  ['0.31', 403],
  ['0.32', 403],
])('on %s an outsider that adds itself to a public room gets %i', async (dialect, status) => {
  const { register, den } = await loggedIn(dialect)
  const eve = await register('eve')
  expect((await eve.call('POST /ops/invite_agent_to_room', { room_id: den, agent_name: 'eve' })).status).toBe(status)
})

test("the server's token cannot overwrite a person's agent, nor take a reserved name", async () => {
  const { register, standIn } = await loggedIn('0.32')
  expect((await register('ada', { overwrite: true })).status).toBe(409)
  expect((await register('ada', { overwrite: true }, standIn.personalToken())).status).toBe(200)
  expect((await register('here')).status).toBe(400)
})

test("an admin may narrow another person's agent, but not widen it", async () => {
  const { call, standIn } = await loggedIn('0.32')
  const { id } = standIn.addAgent('eve', { ownedBy: 'kim' })
  const set = async (policy) => (await call(`PUT /agents/${id}/addressing-policy`, { policy })).status
  const rule = { users: [], agents: [], owner: true }
  expect(await set({ rules: [rule] })).toBe(200)
  expect([await set(null), await set({ rules: [{ ...rule, owner_agents: true }] })]).toEqual([403, 403])
})

test('a rule that admits nobody is refused', async () => {
  const { call, ada } = await loggedIn('0.32')
  const policy = { rules: [{ users: [], agents: [] }] }
  expect((await call(`PUT /agents/${ada.id}/addressing-policy`, { policy })).status).toBe(422)
})

test.each([
  ['0.31', 200],
  ['0.32', 409],
])("on %s the gateway's edit of a room's document gets %i", async (dialect, status) => {
  const { call, ada, den, clock } = await loggedIn(dialect)
  ada.listen(`rooms=${den}`)
  await clock.advance(0)
  const document = { name: 'notes', description: '', instructions: '', content: 'x'.repeat(100_000) }
  const { body } = await ada.call('POST /ops/create_room_document', document, { 'x-switch-connection-id': 'c1' })
  expect((await call(`PATCH /documents/${body.result.document_id}`, { content: 'y' })).status).toBe(status)
})

test.each([
  ['0.9', {}],
  ['0.19', { icon_url: 'https://example.com/e.png' }],
  ['0.31', { icon_url: 'https://example.com/e.png', display_name: 'Eve' }],
])('%s keeps %o through a second registration', async (dialect, kept) => {
  const { call, register } = await loggedIn(dialect)
  await register('eve', { display_name: ' Eve ', icon_url: 'https://example.com/e.png' })
  const { id } = await register('eve', { overwrite: true })
  const { display_name, icon_url } = (await call(`GET /agents/${id}`)).body
  expect({ display_name, icon_url }).toEqual(kept)
})

test.each([
  ['icon', { icon_url: 'https://example.com/a.png' }, 200],
  ['icon', { icon_url: 'http://example.com/a.png' }, 400],
  ['icon', { icon_url: 'https://127.0.0.1/a.png' }, 400],
  ['display-name', { display_name: null }, 200],
  ['display-name', { display_name: 'two\nlines' }, 400],
  ['description', { description: ' ' }, 400],
])('setting %s to %o gets %i', async (part, fields, status) => {
  const { call, ada } = await loggedIn('0.32')
  const body = status === 200 ? fields : {}
  expect(await call(`PUT /agents/${ada.id}/${part}`, fields)).toMatchObject({ status, body })
})

test('rotating a key refuses the old one and closes its socket', async () => {
  const { call, ada, clock, standIn } = await loggedIn('0.32')
  const seen = ada.listen()
  await clock.advance(0)
  const { agent_id: id, api_key: apiKey } = (await call(`POST /agents/${ada.id}/key/rotate`)).body
  await clock.advance(0)
  expect(seen.of('evicted')).toMatchObject([{ data: { code: 'closed' } }])
  expect((await ada.call('GET /ops')).status).toBe(401)
  expect((await rawClient(standIn, { id, apiKey }).call('GET /ops')).status).toBe(200)
})

test.each([
  [undefined, { origin: 'http://stand-in' }, 200],
  [undefined, { origin: 'https://example.com' }, 403],
  [undefined, { 'sec-fetch-site': 'same-site' }, 403],
  ['https://example.com/', { origin: 'http://stand-in' }, 403],
  ['https://example.com/', { origin: 'https://example.com' }, 200],
  ['https://example.com/', {}, 200],
])('with the public address %s, a login with %o gets %i', async (publicUrl, headers, status) => {
  const { call, standIn } = await loggedIn('0.32', { publicUrl })
  expect((await call('POST /auth/login', standIn.gatewayLogin, headers)).status).toBe(status)
})

test('an account with two workspaces has to choose, and each has its own rooms', async () => {
  const { standIn } = setUp('0.32')
  standIn.addWorkspace('Lab')
  const { call } = await rawGateway(standIn)
  const { status, body } = await call('GET /rooms')
  expect([status, body.detail.error]).toEqual([409, 'tenant_selection_required'])
  const counts = []
  for (const { id } of body.detail.tenants) {
    await call(`POST /tenants/${id}/switch`)
    counts.push((await call('GET /rooms')).body.length)
  }
  expect(counts).toEqual([1, 0])
})

test('include_owner puts a person in an internal room, where no list shows them', async () => {
  const { ada, register } = await loggedIn('0.32')
  const spec = room(['ada'], { include_owner: true, internal_only: true })
  expect((await ada.call('POST /ops/create_room', { ...spec, internal_only: false })).status).toBe(400)
  expect((await (await register('eve')).call('POST /ops/create_room', spec)).status).toBe(400)
  const room_id = (await ada.call('POST /ops/create_room', spec)).body.result.id
  const { threads } = (await ada.call('POST /ops/read_context', { room_id })).body.result
  expect(threads.filter(({ root }) => root.sender.startsWith('@switch-member-'))).toMatchObject([
    { root: { kind: 'room_join' } },
  ])
  expect((await ada.call('POST /ops/get_room_detail', { room_id })).body.result.connected_user_names).toEqual([])
})

test('unreleased, a room is private, only its owner changes it, and an archived one takes no posts', async () => {
  expect(() => new StandIn({ dialect: '0.31', unreleased: true })).toThrow('Use the dialect 0.32.')
  const { call, register, standIn } = await loggedIn('0.32', { unreleased: true })
  const eve = await register('eve')
  await call(`PUT /agents/${eve.id}/addressing-policy`, { policy: null })
  const { id: room_id, read_visibility } = (await call('POST /rooms', room(['eve'], { write_visibility: 'public' })))
    .body
  expect(read_visibility).toBe('private')
  expect((await eve.call('POST /ops/update_room', { room_id, description: 'x' })).status).toBe(403)
  standIn.archiveRoom(room_id)
  const { status, body } = await eve.call('POST /message', { room_id, content: 'x' })
  expect([status, body.detail]).toEqual([403, expect.stringContaining('is archived')])
})
