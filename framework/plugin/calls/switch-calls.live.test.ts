import { expect, test } from 'vitest'
import { liveFriends, PATIENT } from '../../group/test-support/live.ts'

const REPO = { type: 'github', name: 'code', urls: ['https://git.example/app'] }
const NO_ROOM = '00000000-0000-4000-8000-000000000000'

test('targeted messages, references and links work, and schedules work or say that they cannot', async () => {
  const { agents, addRoom, start } = await liveFriends()
  const [first, second] = [await addRoom(), await addRoom()]
  const { it: agent } = await start(0, first, (agent) => agent)
  const room = agent.room('ledger')
  const { client } = agents[0]
  const cat = agents[2].name

  const { id, statuses } = await room.tell({ names: [cat], roles: ['soul'] }, 'Hello')
  expect(Object.keys(statuses)).toEqual([cat])
  const stored = async () => (await room.history()).find((message) => message.id === id)?.text
  await expect.poll(stored, PATIENT).toBe(`@${cat} @soul Hello`)
  await expect(room.tell({ names: ['nobody'] }, 'Hi')).rejects.toThrow('Targets not in room: nobody')
  await expect(room.tell({ roles: ['lead'] }, 'Hi')).rejects.toThrow('Roles not defined in room: lead')

  const reference = await room.addReference(REPO)
  expect(await room.addReference(REPO)).toBe(reference)
  await agent.room(second).attachReference(reference)
  expect(await agent.room(second).references()).toEqual([{ ...REPO, id: reference, description: '', instructions: '' }])
  await expect(room.addReference({ ...REPO, type: 'wiki' })).rejects.toThrow("Unknown reference type 'wiki'")
  await expect(room.addReference({ ...REPO, urls: [] })).rejects.toThrow('Invalid value')
  await expect(room.attachReference(NO_ROOM)).rejects.toThrow('Reference not found')

  for (const label of ['support', 'support', 'parent']) await room.link(second, label)
  expect(await room.links()).toMatchObject([{ room: { id: second }, label: 'parent', isMember: true }])
  await expect(room.link(first, 'self')).rejects.toThrow('cannot link to itself')
  await expect(room.link(NO_ROOM, 'gone')).rejects.toThrow('Target room not found')
  for (const _ of [1, 2]) await room.unlink(second)
  expect(await room.links()).toEqual([])

  // This is why the typed calls look first.
  const crash = { code: (await client.operations.info()).hasOps ? 'server_error' : 'refused' }
  await expect(client.call('unlink_rooms', { source_room_id: first, target_room_id: second })).rejects.toMatchObject(
    crash,
  )
  await expect(
    client.call('attach_reference_to_room', { room_id: first, reference_id: reference }),
  ).rejects.toMatchObject(crash)

  const hasSchedules = await client.offers('list_room_schedules')
  expect(await room.schedules().catch(({ code }) => code)).toEqual(hasSchedules ? [] : 'unsupported')
  expect(await room.working(() => 42, { label: 'Counting' })).toBe(42)
})
