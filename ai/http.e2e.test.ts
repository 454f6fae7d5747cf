// The real SDK and provider package, over HTTP to a scripted server. No model is behind it.
import { once } from 'node:events'
import { z } from 'switch-agents'
import { describe, expect, onTestFinished, test } from 'vitest'
import { calling, SDKS, startBot } from './test-support/bot.ts'

async function serve(provider, port) {
  const server = await provider.listen(port)
  onTestFinished(server.close)
  return { baseURL: server.baseURL }
}

describe.each(SDKS)('with ai $version', (sdk) => {
  describe.each(['generateText', 'streamText'])('%s', (via) => {
    test('a guarded tool runs once, after its approval and a crash', async () => {
      const ran = []
      const tools = () => ({
        drop: { inputSchema: z.object({ table: z.string() }), execute: (input) => `#${ran.push(input)}` },
      })
      const options = { via, tools, guard: { approve: ['drop'] }, connect: serve }
      const { ada, agent, world, restart, requests } = await startBot(sdk, calling(['drop', { table: 'a' }]), options)
      await ada.say('@bot go')
      await world.until(() => agent.posts.length === 1)
      await restart()
      expect(ran).toEqual([])
      await ada.approve()
      await world.until(() => agent.posts.at(-1) === '#1')
      expect([ran, requests.length]).toEqual([[{ table: 'a' }], 2])
    })

    test('"stop" closes the connection to the provider', async () => {
      let isClosed = false
      async function hang({ signal }) {
        await once(signal, 'abort')
        isClosed = true
        return 'Too late'
      }
      const { ada, agent, world, requests } = await startBot(sdk, hang, { via, connect: serve })
      await ada.say('@bot go')
      await world.until(() => requests.length === 1)
      await ada.say('@bot stop')
      await world.until(() => isClosed)
      await world.advance('1m')
      expect([agent.posts, requests.length, agent.held()]).toEqual([['Stopped.'], 1, []])
    })

    test('a provider that is not listening is waited for', async () => {
      let comeBack
      async function connect(provider) {
        const { baseURL, port, close } = await provider.listen()
        await close()
        comeBack = () => serve(provider, port)
        return { baseURL }
      }
      const { ada, agent, world } = await startBot(sdk, () => 'Here', { via, connect })
      await ada.say('@bot go')
      await world.until(() => agent.logs.some(({ msg }) => msg.includes('not available (no answer)')))
      await comeBack()
      await world.until(() => agent.posts.length > 0)
      expect(agent.posts).toEqual(['Here'])
    })
  })
})
