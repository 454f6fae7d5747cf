import { Folder } from 'switch-agents'
import { expect, test } from 'vitest'
import { textOf } from './documents.ts'
import { Drops } from './drops.ts'
import { never, PNG, scratch } from './test-support/fixtures.ts'

test("a file dropped while a command runs is still a drop, and the command's own files are not", async () => {
  const folder = new Folder(scratch())
  const drops = new Drops(folder, new Map())
  await drops.ownWork('python a.py > out.txt', () => {
    for (const path of ['out.txt', 'projects/plot.png', 'paper.pdf']) folder.write(path, 'x')
  })
  drops.look()
  folder.append('paper.pdf', 'still being copied')
  drops.look()
  expect(drops.ready).toEqual([])
  drops.look()
  expect(drops.ready.map(({ path }) => path)).toEqual(['paper.pdf'])
})

test('what cannot be read says why', async () => {
  await expect(textOf(PNG, never)).rejects.toThrow('neither text nor a PDF')
  await expect(textOf(Buffer.from('%PDF-1.4 torn'), never)).rejects.toThrow('The PDF cannot be read')
})
