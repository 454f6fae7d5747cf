import { setTimeout as delay } from 'node:timers/promises'
import type { Wiring } from '../../../framework/agent/wiring.ts'
import type { Agent, Jobs } from '../../../framework/api/agent.ts'
import { type AgentInput, startAgent } from '../feed-agent.ts'
import { type Figures, probe } from '../harness.ts'

const SAMPLE = 100

// Has one person answer questions one at a time, while `total` for other people are open in the same room.
probe(async ({ total, ...input }: AgentInput & { total: number }) => {
  let api!: Agent
  let jobs!: Jobs<number>
  let onAnswer = (): void => {}
  let [opened, closed] = [0, 0]
  const agent = await startAgent(input, (given) => {
    api = given
    jobs = api.jobs<number>('open', async ({ data }) => {
      opened++
      await api.room('desk').ask(`Question ${data}?`, { from: [`@person-${data}`], timeout: '1d' })
      closed++
    })
    api.command('ask', async (ctx) => (await ctx.ask(`Answer ${ctx.request.slice('ask '.length)}`)) && onAnswer())
  })
  const { needs, outbox } = agent.wiring as Wiring
  // The other questions' posts skip the network, which only shortens the setting up.
  const { post } = needs.client
  let posted = 0
  needs.client.post = async () => `unsent-${posted++}`
  needs.database.transaction(() => {
    for (let n = 0; n < total; n++) jobs.add({ after: 0 }, n)
  })
  while (opened < total || outbox.waiting > 0) await delay(500)
  needs.client.post = post

  /** The person on the other side asks for a question when prompted, and answers it where it says. */
  async function cost(where: string): Promise<number> {
    const before = process.cpuUsage()
    for (let n = 0; n < SAMPLE; n++) {
      const answered = new Promise<void>((resolve) => {
        onAnswer = resolve
      })
      await Promise.all([api.room('desk').post(`Prompt ${where}`), answered])
    }
    const { user, system } = process.cpuUsage(before)
    return (user + system) / SAMPLE
  }
  await cost('by name')
  const figures: Figures = {}
  for (const where of ['in its thread', 'in the room', 'by name']) {
    figures[`answered ${where}, µs of CPU`] = await cost(where)
  }
  if (closed > 0) throw new Error(`${closed} of the other questions did not stay open.`)
  return figures
})
