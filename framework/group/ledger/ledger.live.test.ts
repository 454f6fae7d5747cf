import { expect, test } from 'vitest'
import { Database, IN_MEMORY } from '../../store/database.ts'
import { liveFriends, PATIENT } from '../test-support/live.ts'
import { Notes, openNotes } from './test-support/notes.ts'

test('lines that are in no history reach a newcomer, and their own author, through checkpoints', async () => {
  const { agents, addRoom, start } = await liveFriends()
  const disk = await Database.open(IN_MEMORY)
  const first = await addRoom()
  const [ann, bob] = await Promise.all([start(0, first, openNotes, disk), start(1, first, openNotes)])
  for (let count = 0; count < 12; count++) {
    await ann.it.append(Notes.NOTE, { text: `${count} @${bob.name} \u0000 ${'"é🐚'.repeat(800)}` })
  }
  await expect.poll(() => bob.it.state.notes.length, PATIENT).toBe(12)
  expect(bob.it.state).toEqual(ann.it.state)
  await Promise.all([ann.stop(), bob.stop()])

  // In a room made afresh, Ann's documents are the only copy on the server.
  const room = await addRoom()
  const moved = await start(0, room, openNotes, disk)
  const { client } = agents[1]
  await expect.poll(async () => moved.it.synced, PATIENT).toBe(true)
  await moved.it.append(Notes.NOTE, { text: 'This one updates a document.' })
  await moved.stop()
  expect((await client.documents(room)).length).toBeGreaterThan(2)

  for (const index of [2, 0]) {
    const empty = await start(index, room, openNotes)
    await empty.it.sync()
    expect(empty.it.state.notes).toHaveLength(13)
    expect(empty.it.state).toEqual(moved.it.state)
    await empty.stop()
  }
})
