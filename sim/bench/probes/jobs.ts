import type { Agent, Jobs } from '../../../framework/api/agent.ts'
import { type AgentInput, startAgent } from '../feed-agent.ts'
import { megabytes, probe } from '../harness.ts'

const SAMPLE = 500

function heap(): number {
  globalThis.gc?.()
  return process.memoryUsage().heapUsed
}

/** Processor time, since the wait for the disk is the same at any size and would hide the rest. */
async function cost(work: (n: number) => unknown): Promise<number> {
  const before = process.cpuUsage()
  for (let n = 0; n < SAMPLE; n++) await work(n)
  const { user, system } = process.cpuUsage(before)
  return (user + system) / SAMPLE
}

// Adds, cancels and fires jobs one at a time, while `total` others are pending.
probe(async ({ total, ...input }: AgentInput & { total: number }) => {
  let jobs!: Jobs<string>
  let onRun = (): void => {}
  const agent = await startAgent(input, (api: Agent) => {
    jobs = api.jobs('bench', () => onRun())
  })
  const add = (n: number, key: string): unknown =>
    jobs.add({ after: 3_600_000 + ((n * 7_919) % 86_400_000) }, key, { key })
  const before = heap()
  agent.wiring?.needs.database.transaction(() => {
    for (let n = 0; n < total; n++) add(n, `waiting ${n}`)
  })
  const added = heap() - before
  const fire = (): Promise<void> =>
    new Promise((ran) => {
      onRun = ran
      jobs.add({ after: 0 }, 'now')
    })
  await cost(fire)
  return {
    'add, µs of CPU': await cost((n) => add(n * 199, `extra ${n}`)),
    'cancel, µs of CPU': await cost((n) => jobs.cancel(`extra ${n}`)),
    'add and fire, µs of CPU': await cost(fire),
    'heap added, MB': megabytes(added),
  }
})
