import { test } from 'vitest'
import { DIALECTS, NEWEST_DIALECT } from '../server/index.ts'
import { checkAgentShapes } from './test-support/agent-run.ts'
import { checkBootstrapShapes } from './test-support/bootstrap-run.ts'

test.each(DIALECTS)('an agent survives every field being added, nulled or reshaped on %s', (dialect) =>
  checkAgentShapes(dialect),
)

test.each([true, false])('so does bootstrap on the newest server (with a gateway login: %s)', (withLogin) =>
  checkBootstrapShapes(NEWEST_DIALECT, withLogin),
)
