import { expect, test } from 'vitest'
import { createSite, eventually } from './test-support/site.ts'

test('a handler that really exits the process becomes a dead letter, and the next message is answered', async () => {
  const source = `export default { name: 'fragile', setup(agent) {
    agent.on('mention', (ctx) => (ctx.request === 'exit' ? process.exit(7) : ctx.reply('did ' + ctx.request)))
  } }`
  const site = await createSite('0.19', { source })
  const first = site.run()
  await first.ready
  const poison = await site.say('exit')
  const codes = [(await first.exited).code]
  await site.say('this')
  for (let start = 0; start < 2; start++) codes.push((await site.run().exited).code)
  expect(codes).toEqual([7, 7, 7])
  const last = site.run()
  await eventually(async () => expect((await site.posts()).map(({ text }) => text)).toContain('did this'))
  expect(last.logs.filter(({ msg }) => msg.startsWith('dead letter'))).toMatchObject([{ event: poison }])
})
