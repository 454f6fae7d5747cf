import { test } from 'vitest'
import { checkFaultRuns } from './test-support/fault-run.ts'

const RUNS = Number(process.env.FAULT_RUNS ?? 10_000)

test.each(['0.9', '0.19', '0.31', '0.32'])(`nothing is lost or doubled in ${RUNS} seeded fault runs on %s`, (dialect) =>
  checkFaultRuns(dialect, RUNS),
)
