import { definePlugin, sleep } from 'switch-agents'
import { crashEverywhere, createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'

const bot = (setup) => definePlugin({ name: 'bot', setup })

test.each([
  ['0.19', 0],
  ['0.32', 2],
])('on %s a person approves one thing and denies another, with %i cards', async (dialect, cards) => {
  const world = createWorld({ dialect, chatApp: true })
  const drop = async (ctx) => ctx.reply(`${ctx.request}: ${(await ctx.approve(`Really ${ctx.request}?`)).approved}`)
  await world.start(bot((agent) => agent.command('drop', drop)))
  const ada = world.person('ada')
  await ada.say('@bot drop prod')
  await ada.say('@bot drop tmp')
  expect(await ada.deny('prod')).toEqual(['drop prod: false'])
  expect(await ada.approve()).toEqual(['drop tmp: true'])
  expect(world.switch.cards('general')).toHaveLength(cards)
})

test.each(['0.19', '0.32'])('steps, an approval and a sleep pass on %s', { timeout: 60_000 }, async (dialect) => {
  let deploys
  const fresh = () => {
    let plans = 0
    deploys = 0
    return bot((agent) =>
      agent.command('deploy', async (ctx) => {
        const plan = await ctx.step('plan', () => ++plans)
        if (!(await ctx.approve(`Deploy ${plan}?`)).approved) return
        await ctx.step('deploy', () => ++deploys)
        await ctx.sleep('5s')
        await ctx.reply('Deployed', { inThread: true })
      }),
    )
  }
  const scenario = async (world, agent) => {
    await world.person('ada').say('@bot deploy')
    await world.person('ada').approve('Deploy 1?')
    await world.advance('6s')
    expect([agent.posts.at(-1), deploys]).toEqual(['Deployed', 1])
  }
  const { points } = await crashEverywhere(fresh, scenario, { dialects: [dialect], observe: () => deploys, settle: 0 })
  expect(points).toContainEqual(expect.stringMatching(/recorded .*deploy/))
  expect(points).toContainEqual(expect.stringContaining(dialect === '0.32' ? '"Deploy 1?"' : 'yes or no'))
})

test('a step that is cut short is seen to run again', { timeout: 60_000 }, async () => {
  let charges
  const plugin = bot((agent) => {
    const charge = () => {
      charges++
      return sleep(agent.clock, 100)
    }
    agent.command('pay', (ctx) => ctx.step('charge', charge))
  })
  const options = { prepare: () => (charges = 0), observe: () => charges, settle: 0 }
  await expect(crashEverywhere(plugin, (world) => world.person('ada').say('@bot pay'), options)).rejects.toThrow(
    'what `observe` gives is 2, and 1 without the crash',
  )
})
