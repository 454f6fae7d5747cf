import { expect, test } from 'vitest'
import { setUp } from './test-support/client.ts'
import { rawGateway } from './test-support/gateway.ts'

async function chat(dialect) {
  const { standIn, ada } = setUp(dialect)
  const { call } = await rawGateway(standIn)
  const [me, rooms] = [await call('GET /auth/me'), await call('GET /rooms')]
  const path = `POST /chats/${rooms.body[0].id}`
  return {
    standIn,
    join: (userId = me.body.id) => call(`${path}/members`, { userId }),
    control: (fields = {}) =>
      call(`${path}/controls`, { requestId: 'r', agentId: ada.id, command: 'reset', ...fields }),
  }
}

const refusal = ({ status, body }) => `${status} ${body.detail.code}`

test("Console's chat takes a member's control once for each request id", async () => {
  const { join, control } = await chat('0.32')
  expect(refusal(await control())).toBe('403 NOT_A_MEMBER')
  expect((await join()).body.members).toHaveLength(1)
  const [first, again, other] = [await control(), await control(), await control({ requestId: 's' })]
  expect([first.status, again.status, again.body]).toEqual([202, 202, first.body])
  expect(other.body.commandId).not.toBe(first.body.commandId)
  expect(refusal(await control({ command: 'compact' }))).toBe('409 REQUEST_REUSED')
})

test("Console's chat gives each refusal a code", async () => {
  const { standIn, join, control } = await chat('0.32')
  const away = standIn.addAgent('away')
  expect(refusal(await join('nobody'))).toBe('422 NOT_A_TENANT_MEMBER')
  await join()
  expect(refusal(await control({ agentId: away.id }))).toBe('422 AGENT_NOT_IN_CHAT')
  expect(refusal(await control({ command: 'retry' }))).toBe('422 INVALID_CONTROL')
  expect(refusal(await control({ messageId: 'm' }))).toBe('422 INVALID_CONTROL')
  expect(refusal(await control({ command: 'retry', messageId: 'm' }))).toBe('404 MESSAGE_NOT_FOUND')
  expect(refusal(await control({ command: 'interrupt' }))).toBe('409 NOTHING_RUNNING_HERE')
})

test("0.19 has no Console's chat", async () => {
  expect(await (await chat('0.19')).join()).toMatchObject({ status: 404, body: { detail: 'Not Found' } })
})
