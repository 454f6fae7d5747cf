import { randomUUID } from 'node:crypto'
import { afterEach, expect, test, vi } from 'vitest'
import { Attempt } from '../../framework/dispatch/attempt.ts'
import { Intake } from '../../framework/receive/intake.ts'
import { OwnPosts } from '../../framework/send/own-posts.ts'
import { DIALECTS } from '../server/index.ts'
import { checkFaultRuns } from './test-support/fault-run.ts'

afterEach(() => vi.restoreAllMocks())

test.each(DIALECTS)('nothing is lost or doubled under seeded faults and crashes on %s', (dialect) =>
  checkFaultRuns(dialect, 20),
)

test.each(DIALECTS)('the same runs fail on %s without reconciliation', async (dialect) => {
  vi.spyOn(Intake.prototype, 'unseen').mockReturnValue([])
  await expect(checkFaultRuns(dialect, 100, { endOnFailure: true })).rejects.toThrow(/(posts|counter) in/)
})

test.each(DIALECTS)('the same runs fail on %s without the post key', async (dialect) => {
  vi.spyOn(Attempt.prototype, 'claim').mockImplementation(() => randomUUID())
  await expect(checkFaultRuns(dialect, 100, { endOnFailure: true })).rejects.toThrow(/posts in/)
})

test('the same runs fail when an unanswered post is not looked for in history', async () => {
  vi.spyOn(OwnPosts.prototype, 'wasSent').mockReturnValue(true)
  await expect(checkFaultRuns('0.19', 100, { endOnFailure: true })).rejects.toThrow(/posts in/)
})
