import { expect, test } from 'vitest'
import { DIALECTS } from '../../sim/server/index.ts'
import { crashAnIncident } from './test-support/crashes.ts'

test.each(DIALECTS)('an incident survives a crash at any point on Switch %s', async (dialect) => {
  expect((await crashAnIncident(dialect, '20s')).crashes).toBeGreaterThan(20)
})
