import { expect, test } from 'vitest'
import { DIALECTS } from '../server/index.ts'
import { checkConversations } from './test-support/conversation-run.ts'

const RUNS = Number(process.env.CONVERSATION_RUNS ?? 300)

test.each(process.env.CONVERSATION_DIALECTS?.split(',') ?? DIALECTS)(
  `SIMULATION: every answer was meant, and no room is blocked, in ${RUNS} seeded conversations on %s`,
  async (dialect) => {
    const { faults, ...counts } = await checkConversations(dialect, RUNS)
    console.log(dialect, JSON.stringify(counts))
    expect(faults.join('\n')).toBe('')
    expect(counts.owed).toBeGreaterThan(RUNS)
  },
)
