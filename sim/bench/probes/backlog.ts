import { setTimeout as delay } from 'node:timers/promises'
import { type AgentInput, startAgent } from '../feed-agent.ts'
import { megabytes, probe } from '../harness.ts'

function memory(): NodeJS.MemoryUsage {
  globalThis.gc?.()
  return process.memoryUsage()
}

// Says when it is ready, and then waits with stalled handlers until `total` events are pending.
probe(async ({ total, ...input }: AgentInput & { total: number }) => {
  const agent = await startAgent({ ...input, handlerTimeout: '1h' }, (api) =>
    api.on('message', () => new Promise(() => {})),
  )
  const before = memory()
  process.send?.({ 'restart, ms': performance.now() })
  while ((agent.wiring?.inbox.counts().pending ?? 0) < total) await delay(500)
  const resident = process.memoryUsage.rss()
  return {
    'resident added, MB': megabytes(resident - before.rss),
    'heap added, MB': megabytes(memory().heapUsed - before.heapUsed),
  }
})
