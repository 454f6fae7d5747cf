import { type AgentInput, startAgent } from '../feed-agent.ts'
import { megabytes, probe } from '../harness.ts'

// Says when it is ready, and then sends back the first file that it is given.
probe(async (input: AgentInput) => {
  let onEchoed = (): void => {}
  const echoed = new Promise<void>((resolve) => {
    onEchoed = resolve
  })
  await startAgent(input, (api) =>
    api.on('mention', async (ctx) => {
      for (const file of ctx.attachments) {
        await ctx.reply('', { files: [{ name: file.name, data: await file.download() }] })
      }
      onEchoed()
    }),
  )
  const before = process.memoryUsage.rss()
  process.send?.({})
  await echoed
  const peak = process.resourceUsage().maxRSS * 1_024
  return { 'peak resident, MB': megabytes(peak), 'resident added, MB': megabytes(peak - before) }
})
