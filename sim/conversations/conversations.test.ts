import { afterEach, expect, test, vi } from 'vitest'
import { Answers } from '../../framework/dispatch/conversation/answers.ts'
import { Audience } from '../../framework/dispatch/conversation/audience.ts'
import { Delivery } from '../../framework/dispatch/delivery.ts'
import { DIALECTS } from '../server/index.ts'
import { checkConversations } from './test-support/conversation-run.ts'

const { candidates } = Answers.prototype
const { wait } = Delivery.prototype

afterEach(() => vi.restoreAllMocks())

test.each(DIALECTS)('SIMULATION: every answer was meant, and no room is blocked, on %s', async (dialect) => {
  const { faults, owed } = await checkConversations(dialect, 2)
  expect(faults).toEqual([])
  expect(owed).toBeGreaterThan(0)
})

const withCandidates = (change) => () =>
  vi.spyOn(Answers.prototype, 'candidates').mockImplementation(async function (...args) {
    return change(await candidates.apply(this, args))
  })

test.each([
  ['the first of two questions takes the answer', withCandidates((all) => all.slice(0, 1)), 'could take too'],
  ['nothing is ever an answer', withCandidates(() => []), 'missed a plain answer'],
  [
    'every message is for the agent',
    () => vi.spyOn(Audience.prototype, 'of').mockReturnValue('us'),
    'not meant for it',
  ],
  [
    'a question keeps its room',
    () =>
      vi.spyOn(Delivery.prototype, 'wait').mockImplementation(function (promise) {
        return wait.call(this, promise, {})
      }),
    'is blocked',
  ],
])('the seeded conversations fail when %s', async (_, mutate, finding) => {
  mutate()
  const isFound = (faults) => faults.some((fault) => fault.includes(finding))
  expect(isFound((await checkConversations('0.19', 20, isFound)).faults)).toBe(true)
})
