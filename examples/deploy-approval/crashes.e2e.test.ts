import { expect, test } from 'vitest'
import { DIALECTS } from '../../sim/server/index.ts'
import { crashADeploy } from './test-support/crashes.ts'

test.each(DIALECTS)('a deploy survives a crash at any point on Switch %s', async (dialect) => {
  expect((await crashADeploy(dialect, '5s')).crashes).toBeGreaterThan(20)
})
