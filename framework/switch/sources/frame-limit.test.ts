import { definePlugin } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'
import { FrameLimit, OVERSIZED } from './frame-limit.ts'

test.each([
  ['one line', `data: ${'x'.repeat(5e6)}\n`],
  ['many lines', `data: ${'x'.repeat(1_000)}\n`.repeat(5_000)],
])('of a frame with 5 MB in %s, which comes in pieces, the id is kept and the next frame is whole', (_, data) => {
  const stream = `${data}id: 7\n\nid: 8\r\ndata: next\r\n\r\n`
  const limit = new FrameLimit()
  let passed = ''
  for (let at = 0; at < stream.length; at += 65_521) passed += limit.pass(stream.slice(at, at + 65_521))
  expect(passed.length).toBeLessThan(2 ** 20 + 200)
  expect(passed.slice(passed.indexOf('id: 7'))).toBe(`id: 7\nevent: ${OVERSIZED}\ndata:\n\nid: 8\r\ndata: next\r\n\r\n`)
})

test.each(['0.19', '0.32'])(
  'a 5 MB frame on %s is skipped once and logged, and history gives its message',
  async (dialect) => {
    const world = createWorld({ dialect })
    const lengths = []
    const setup = (agent) => agent.on('message', (ctx) => void lengths.push(ctx.text.length))
    const bot = await world.start(definePlugin({ name: 'bot', setup }))
    const ada = world.person('ada')
    await ada.say('x'.repeat(5e6))
    await bot.restart()
    await ada.say('next')
    await world.advance('50s')
    const warnings = bot.logs.map(({ msg }) => msg).filter((msg) => /^(offline|A frame)/.test(msg))
    expect(warnings).toEqual([expect.stringContaining('over 1 MiB')])
    expect(lengths).toEqual([5e6, 4])
  },
)
