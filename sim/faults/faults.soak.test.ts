import { test } from 'vitest'
import { DIALECTS } from '../server/index.ts'
import { checkFaultRuns } from './test-support/fault-run.ts'

const RUNS = Number(process.env.FAULT_RUNS ?? 10_000)

test.each(process.env.FAULT_DIALECTS?.split(',') ?? DIALECTS)(
  `nothing is lost or doubled in ${RUNS} seeded fault runs on %s`,
  (dialect) => checkFaultRuns(dialect, RUNS),
)
