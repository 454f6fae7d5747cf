import { randomBytes } from 'node:crypto'
import { StandIn } from '../server/index.ts'
import { listen } from '../server/listen.ts'
import { type Benchmark, end, type Figures, inTemporaryFolder, nextMessage, startProbe } from './harness.ts'

const echoOf = (size: number) => (): Promise<Figures> =>
  inTemporaryFolder(async (home) => {
    const standIn = new StandIn({ dialect: '0.19' })
    const { id, apiKey } = standIn.addAgent('bench')
    const room = standIn.addRoom({ name: 'files', agents: ['bench'] }).id
    const server = await listen(standIn, { port: 0 })
    const agent = startProbe('echo-file', { server: server.url, home, id, key: apiKey })
    await nextMessage(agent)
    standIn.person('ada').say(room, '@bench echo', { files: [{ name: 'large.bin', data: randomBytes(size) }] })
    const figures = await nextMessage(agent)
    await end(agent)
    await server.close()
    const sizes = standIn.messages(room).flatMap(({ attachments = [] }) => attachments.map((file) => file.size))
    if (sizes.join() !== `${size},${size}`) throw new Error(`The room has files of ${sizes.join(' and ')} bytes.`)
    return figures
  })

export const LARGE_FILE: Benchmark = {
  name: 'file',
  rounds: 3,
  cases: { 'echoing 1 kB': echoOf(1_000), 'echoing 18.9 MB': echoOf(18_900_000) },
}
