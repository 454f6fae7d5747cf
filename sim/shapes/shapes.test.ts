import { test } from 'vitest'
import { DIALECTS } from '../server/index.ts'
import { checkAgentShapes } from './test-support/agent-run.ts'

test.each(DIALECTS)('an agent survives fields that are added, nulled or reshaped on %s', (dialect) =>
  checkAgentShapes(dialect, 25),
)
