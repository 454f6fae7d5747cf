import { test } from 'vitest'
import { echoThroughKills } from './test-support/kills.ts'

test.each(['0.9', '0.19', '0.31', '0.32'])(
  'an echo agent answers once through 20 SIGKILLs and two restarts of the %s stand-in',
  (dialect) => echoThroughKills(dialect, { kills: 20, restarts: 2 }),
)
