import { randomUUID } from 'node:crypto'
import { expect, onTestFinished, test } from 'vitest'
import { SwitchClient } from '../framework/switch/client.ts'
import { switchUnderTest } from '../sim/test-support/server.ts'
import { bootstrap } from './bootstrap/index.ts'
import { deleteAgent, revokeKey, rotateKey } from './keys.ts'
import { folderWith, projectIn, sampleFiles, writeFiles } from './test-support/site.ts'
import { roomReader } from './watch.ts'

test('bootstrap, edits through each door, a lost answer, rotation and retirement', async () => {
  const server = await switchUnderTest()
  const prefix = `t${randomUUID().slice(0, 8)}-`
  const [north, east, den] = [`${prefix}north`, `${prefix}east`, `${prefix}den`]
  const dir = folderWith(sampleFiles(prefix))
  const site = (env = {}) => projectIn(dir, { ...server.env, ...env })
  const run = async (env = {}) => {
    const { steps, left, failures } = await bootstrap(await site(env))
    expect(failures).toEqual([])
    return { steps: steps.map(({ title }) => title.replaceAll(prefix, '')), left }
  }
  const keyOnly = { SWITCH_GATEWAY_PASSWORD: '' }
  const { home } = await site()
  const clientOf = (name) => {
    const { id, apiKey } = home.credentials().agents[name]
    return new SwitchClient({ server: server.url, key: apiKey, agentId: id })
  }
  onTestFinished(async () => {
    for (const name of [north, east]) await deleteAgent(await site(), name).catch(() => {})
    await server.close()
  })

  expect((await run(keyOnly)).steps).toEqual([
    'agent north',
    'agent east',
    'room den',
    'document menu in den',
    'room ledger',
  ])
  expect((await run()).left).toEqual([])
  expect(await run()).toEqual({ steps: [], left: [] })
  expect(await run(keyOnly)).toEqual({ steps: [], left: [] })
  expect(await clientOf(north).isOpenToAnyone()).toBe(true)

  const room = home.credentials().rooms[den].id
  const reader = clientOf(east)
  const texts = async () => [
    (await reader.roomDetails(room)).instructions,
    (await reader.role(room, 'soul')).instructions,
  ]
  writeFiles(dir, { 'rules.md': 'Rule two', 'soul.md': 'Soul two', 'menu.md': 'Tea' })
  expect((await run(keyOnly)).steps).toEqual(['room den', 'role soul in den', 'document menu in den'])
  expect(await texts()).toEqual(['Rule two', 'Soul two'])

  const local = `rooms:\n  ${den}: { visibility: { read: public, write: private }, roles: { guest: { instructions: Sit } } }\n  ${prefix}new: { agents: [${east}] }`
  writeFiles(dir, { 'rules.md': 'Rule three', 'soul.md': 'Soul three', 'menu.md': 'Milk', 'switch.local.yaml': local })
  expect(await run({ SWITCH_REGISTRATION_TOKEN: '', SWITCH_AGENTS_HOME: `${dir}/empty` })).toEqual({
    steps: ['room den', 'role soul in den', 'role guest in den', 'document menu in den', 'room new'],
    left: [],
  })
  expect(await texts()).toEqual(['Rule three', 'Soul three'])
  for (const [index, env] of [{}, keyOnly].entries()) {
    const name = `${prefix}grown${index}`
    writeFiles(dir, { 'switch.local.yaml': `rooms:\n  ${name}: { agents: [${east}] }` })
    await run(env)
    writeFiles(dir, { 'switch.local.yaml': `rooms:\n  ${name}: { agents: [${east}, ${north}] }` })
    expect((await run(env)).steps).toEqual([`member north of grown${index}`, `join events in grown${index} for north`])
  }

  // Whatever the server has of these two is applied, and the rest is a note.
  const look = `agents:\n  ${north}: { displayName: North, icon: "https://example.com/north.png" }`
  writeFiles(dir, { 'switch.local.yaml': look })
  const dressed = await bootstrap(await site())
  for (const field of ['display name', 'icon']) {
    const mentions = [...dressed.steps.map(({ title }) => title), ...dressed.notes].filter((line) =>
      line.includes(field),
    )
    expect(mentions).toHaveLength(1)
  }
  expect([dressed.left, dressed.failures]).toEqual([[], []])

  await reader.post(room, 'Hello')
  const { read } = await roomReader(clientOf(north), room)
  expect(await read(50)).toContainEqual(
    expect.objectContaining({ text: 'Hello', sender: expect.objectContaining({ name: east }) }),
  )

  // This is the home that a run leaves when it dies before the answer to a registration.
  home.updateCredentials(({ agents }) => delete agents[east])
  home.markBegun('agents', east, Date.now())
  expect(await run()).toEqual({ steps: ['agent east (again: the first answer was lost)'], left: [] })

  const beforeRotation = clientOf(north)
  await rotateKey(await site(), north)
  await expect(beforeRotation.rooms()).rejects.toMatchObject({ code: 'unauthorized' })
  expect(await run()).toEqual({ steps: [], left: [] })

  const beforeRetirement = clientOf(east)
  await revokeKey(await site(), east)
  await expect(beforeRetirement.rooms()).rejects.toMatchObject({ code: 'unauthorized' })
  expect((await clientOf(north).roomDetails(room)).agents).toContain(east)
  await deleteAgent(await site(), east)
  expect((await clientOf(north).roomDetails(room)).agents).toEqual([north])
})
