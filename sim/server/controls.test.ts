import { expect, test } from 'vitest'
import { StandIn } from './index.ts'
import { rawClient, setUp } from './test-support/client.ts'

test('two people can share a name', () => {
  const { standIn, pat } = setUp('0.19')
  const twin = standIn.person('pat', { id: 'U2' })
  expect(pat.id).toMatch(/^@switch-mattermost-[0-9a-f-]{36}-pat:localhost$/)
  expect([twin.id === pat.id, standIn.person('pat').id === pat.id]).toEqual([false, true])
})

test.each(['0.9', '0.19', '0.32'] as const)('on %s only its owner can address an owner-only agent', async (dialect) => {
  const { standIn, pat, clock } = setUp(dialect)
  const shy = rawClient(standIn, standIn.addAgent('shy', { addressing: 'owner' }))
  standIn.invite('den', 'shy')
  await shy.poll()
  const refused = pat.say('den', '@shy hello')
  standIn.person('boss', { owner: true }).say('den', '@shy hello')
  await clock.advance('1s')
  const { events } = (await shy.call('GET /events?timeout=0')).body
  const messages = events.filter(({ type }) => type === 'message')
  expect(messages.map(({ payload }) => [payload.sender_name, payload.addressed])).toEqual([
    ['pat', false],
    ['boss', true],
  ])
  expect(standIn.messages('den').at(-2)).toMatchObject({ senderName: 'shy', thread: refused, byServer: true })
})

test('messages and onMessage show threads and files', async () => {
  const { standIn, ada, pat, den } = setUp('0.19')
  const heard: unknown[] = []
  const stop = standIn.onMessage((message) => heard.push(message))
  const root = pat.say('den', 'look', {
    files: [
      { name: 'a.txt', data: 'A' },
      { name: 'b.txt', data: 'B' },
    ],
  })
  const reply = standIn.sayAs('bob', den, 'nice', { thread: root })
  standIn.sayAs('bob', den, 'very', { thread: reply })
  stop()
  pat.say('den', 'unheard')
  const messages = standIn.messages('den').slice(-4, -1)
  expect(heard).toEqual(messages)
  expect(messages.map(({ thread }) => thread)).toEqual([undefined, root, root])
  expect((await ada.call(`GET /rooms/${den}/media?mxc=${messages[0]?.attachments[1]?.mxc}`)).body).toBe('B')
})

test('a role lapse can be stretched', async () => {
  const { clock } = setUp('0.19')
  const standIn = new StandIn({ dialect: '0.19', clock, roleLapse: '1m' })
  const ada = rawClient(standIn, standIn.addAgent('ada'))
  const { id } = standIn.addRoom({ name: 'den', agents: ['ada'], roles: [{ name: 'lead' }] })
  ada.listen(`rooms=${id}`)
  await clock.advance(0)
  await clock.run(ada.call('POST /ops/assume_role', { role: 'lead' }, { 'x-switch-connection-id': 'c1' }))
  await clock.advance('59s')
  expect(standIn.roleHolders('den', 'lead')).toEqual(['ada'])
  await clock.advance('2s')
  expect(standIn.roleHolders('den', 'lead')).toEqual([])
})

test('the gateway can edit a document that an agent made', async () => {
  const { standIn, ada, den, clock } = setUp('0.19')
  ada.listen(`rooms=${den}`)
  await clock.advance(0)
  const operate = async (name: string, input: object) =>
    (await ada.call(`POST /ops/${name}`, input, { 'x-switch-connection-id': 'c1' })).body.result
  const { document_id } = await operate('create_room_document', {
    name: 'n',
    description: '',
    instructions: '',
    content: 'old',
  })
  const gateway = (method: string, path: string, body: object, headers = {}) =>
    ada.network.request({
      method,
      url: `/gateway${path}`,
      headers,
      body: JSON.stringify(body),
      signal: new AbortController().signal,
    })
  const cookie = (await gateway('POST', '/auth/login', standIn.gatewayLogin)).headers['set-cookie']
  await gateway('PATCH', `/documents/${document_id}`, { content: 'new' }, { cookie })
  expect(await operate('load_internal_documents', { ids: [document_id] })).toMatchObject([{ content: 'new' }])
})

test('a wrong name says what there is', () => {
  const { standIn } = setUp('0.9')
  expect(() => standIn.messages('attic')).toThrow('The stand-in has no room "attic". Use one of: den.')
  expect(() => standIn.revokeKey('eve')).toThrow('Use one of: ada, bob.')
  expect(() => new StandIn({ dialect: '1.0' as '0.9' })).toThrow('Use one of: 0.9, 0.19, 0.31, 0.32.')
  standIn.addRoom({ name: 'den', agents: [] })
  expect(() => standIn.messages('den')).toThrow('Several rooms are named "den"')
})
