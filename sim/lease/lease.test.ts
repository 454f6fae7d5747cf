import { expect, test } from 'vitest'
import { runCrossedWins, runLongerTtl, runUnseenHolder } from './test-support/directed.ts'
import { MUTANTS } from './test-support/mutants.ts'
import { runLease } from './test-support/run.ts'
import { tally } from './test-support/tally.ts'

test('seeded runs under every fault show one holder, a rising fence, and a holder within 45 s', async () => {
  const { failed, grants } = await tally(250)
  expect(failed).toEqual({ twoHolders: [], fence: [], noHolder: [] })
  expect(grants).toBeGreaterThan(1_000)
})

test('a seed replays exactly', async () => {
  expect(await runLease(7)).toEqual(await runLease(7))
})

test.each(['no wait for open claims', 'keep is not obeyed'] as const)(
  'seeded runs catch the mutant: %s',
  async (name) => {
    expect((await tally(25, MUTANTS[name])).failed.twoHolders).not.toEqual([])
  },
)

test.each([
  ['no check after won', 2_500],
  ['no wait after an over', 10_000],
] as const)('crossed wins catch the mutant: %s', async (name, lateBy) => {
  const real = await runCrossedWins(lateBy)
  expect(real.overlaps).toBe(0)
  expect(real.grants).toBeGreaterThan(1)
  expect((await runCrossedWins(lateBy, MUTANTS[name])).overlaps).toBeGreaterThan(0)
})

test('a holder too far back to see catches the mutant: no wait for an unseen holder', async () => {
  expect(await runUnseenHolder()).toMatchObject({ grants: 1, overlaps: 0 })
  expect((await runUnseenHolder(MUTANTS['no wait for an unseen holder'])).overlaps).toBeGreaterThan(0)
})

test("a holder that is cut off catches the mutant: no wait for a rival's longer ttl", async () => {
  expect(await runLongerTtl()).toMatchObject({ grants: 2, overlaps: 0 })
  expect((await runLongerTtl(MUTANTS["no wait for a rival's longer ttl"])).overlaps).toBeGreaterThan(0)
})
