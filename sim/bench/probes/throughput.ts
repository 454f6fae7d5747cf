import { orderedCounter, rates } from '../counter.ts'
import { type AgentInput, openFeed, startAgent } from '../feed-agent.ts'
import { megabytes, probe } from '../harness.ts'

probe(async ({ total, ...input }: AgentInput & { total: number }) => {
  const { count, timed } = orderedCounter(total)
  const launched = performance.now()
  const agent = await startAgent(input, (api) => api.on('message', (ctx) => count(ctx.room.id, Number(ctx.text))))
  const start = performance.now() - launched
  await openFeed(agent)
  const timing = await timed
  const handled = performance.now()
  // Every message is read once more from history after the burst, the warm-up's too.
  await agent.wiring?.reconciler.catchUp()
  const checking = (performance.now() - handled) / 1_000
  return {
    ...rates(timing),
    'with the check against history, events/s': 1 / (timing.seconds / timing.events + checking / total),
    'start, ms': start,
    'resident, MB': megabytes(process.memoryUsage.rss()),
  }
})
