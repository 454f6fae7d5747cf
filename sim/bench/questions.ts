import { StandIn } from '../server/index.ts'
import { listen } from '../server/listen.ts'
import { type Benchmark, type Figures, inTemporaryFolder, runProbe } from './harness.ts'

/** The stand-in and the person who answers are in this process, so their work is not counted. */
const among = (total: number) => (): Promise<Figures> =>
  inTemporaryFolder(async (home) => {
    const standIn = new StandIn({ dialect: '0.32' })
    const { id, apiKey } = standIn.addAgent('bench')
    standIn.addRoom({ name: 'desk', agents: ['bench'] })
    const ada = standIn.person('ada')
    ada.join('desk')
    const say = (text: string, thread?: string): unknown => setTimeout(() => ada.say('desk', text, { thread }), 2)
    standIn.onMessage(({ body, id: question }) => {
      if (body.startsWith('Prompt ')) say(`@bench ask ${body.slice('Prompt '.length)}`)
      else if (body === 'Answer in its thread') say('yes', question)
      else if (body === 'Answer in the room') say('yes')
      else if (body === 'Answer by name') say('@bench yes')
    })
    const server = await listen(standIn, { port: 0 })
    try {
      return await runProbe('questions', { server: server.url, id, key: apiKey, home, total })
    } finally {
      await server.close()
    }
  })

export const QUESTIONS: Benchmark = {
  name: 'questions',
  rounds: 1,
  cases: { '1,000 open': among(1_000), '10,000 open': among(10_000) },
}
