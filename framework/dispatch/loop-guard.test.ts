import { defineProtocol, z } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'
import { botWith, DIALECTS, said } from '../test-support/bot.ts'

async function twoAnswerers({ dialect = '0.19', answers = 1, openings = 1 }) {
  const world = createWorld({ dialect })
  const answerer = (name, other) => ({
    name,
    setup: (agent) =>
      agent.on('mention', (ctx) => Promise.all(Array.from({ length: answers }, () => ctx.reply(`@${other} and you`)))),
  })
  const agents = [await world.start(answerer('ping', 'pong')), await world.start(answerer('pong', 'ping'))]
  for (let index = 0; index < openings; index++) world.switch.person('ada').say('general', '@ping go')
  await world.advance('11m')
  return { world, agents, count: () => agents.flatMap(({ posts }) => posts).length }
}

test.each([...DIALECTS.map((dialect) => ({ dialect })), { answers: 2 }, { openings: 3 }])(
  'two agents that answer each other fall silent within 20 posts: %o',
  async (options) => {
    const { agents, count } = await twoAnswerers(options)
    expect(count()).toBeGreaterThan(6)
    expect(count()).toBeLessThanOrEqual(20)
    expect(agents.flatMap((agent) => agent.held())).toContainEqual(expect.objectContaining({ status: 'parked' }))
    expect(agents.flatMap((agent) => said(agent, 'loop guard'))).not.toEqual([])
  },
)

test('people, protocol lines and exempt agents are never held back', async () => {
  const Game = defineProtocol('GAME/1', { MOVE: z.object({}) })
  const setup = (agent) => {
    agent.on('mention', (ctx) => ctx.reply('ok'))
    agent.on(Game.MOVE, (ctx) => ctx.reply('ok'))
  }
  const { world, bot, ada } = await botWith(setup, { loopGuard: { exempt: ['tester'] } })
  const [tester, peer] = [world.agent('tester'), world.agent('peer')]
  for (const speak of [() => ada.say('@bot hi'), () => tester.say('@bot hi'), () => peer.send(Game.MOVE, {})]) {
    for (let turn = 0; turn < 15; turn++) await speak()
  }
  expect(bot.posts).toHaveLength(45)
  for (let turn = 0; turn < 15; turn++) await peer.say('@bot hi')
  expect(bot.held()).toHaveLength(8)
  await ada.say('carry on')
  expect(await peer.say('@bot hi')).toEqual(['ok'])
})
