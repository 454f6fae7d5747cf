import { definePlugin, sleep, z } from 'switch-agents'
import { crashEverywhere, UnsafePluginError } from 'switch-agents/testing'
import { describe, expect, test } from 'vitest'

const bot = (setup) => definePlugin({ name: 'bot', config: z.object({ word: z.string().default('Done') }), setup })
const go = (world) => world.person('ada').say('@bot go')

async function findingsOf(...args) {
  const error = await crashEverywhere(...args).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(UnsafePluginError)
  return error
}

describe('a safe plugin passes', { timeout: 60_000 }, () => {
  const order = bot((agent, { word }) => {
    const later = agent.jobs('later', ({ data }) => agent.room('general').post(`${data} is ready`))
    agent.command('go', async (ctx) => {
      const answer = await ctx.ask('What?')
      const job = later.add({ at: agent.clock.now() + 20_000 }, answer.request)
      const posted = await ctx.reply(`${word}: ${job.id}`)
      await ctx.reply('More', { thread: posted.id })
      ctx.state.set(ctx.id.slice(-8), { count: ctx.state.entries().length, at: agent.clock.now(), post: posted.id })
    })
  })

  test.each(['0.9', '0.32'])('on %s, with a scenario that asserts as it goes', async (dialect) => {
    const scenario = async (world, agent) => {
      expect(await go(world)).toEqual(['What?'])
      expect(await world.person('ada').say('tea')).toEqual([expect.stringMatching(/^Noted: job_/), 'More'])
      await world.advance('21s')
      expect(agent.posts.at(-1)).toBe('tea is ready')
    }
    const { points } = await crashEverywhere(order, scenario, { dialects: [dialect], config: { word: 'Noted' } })
    for (const words of [
      'before the post "What?" reached',
      'after Switch took the post "tea is ready"',
      '`ctx.state` saved',
    ])
      expect(points).toContainEqual(expect.stringContaining(words))
  })

  test('and a long wait adds no points', async () => {
    const plugin = bot((agent) => agent.command('go', (ctx) => ctx.reply('Done')))
    const [short, long] = await Promise.all(['1m', '3m'].map((settle) => crashEverywhere(plugin, go, { settle })))
    expect(long.points).toEqual(short.points)
  })
})

describe('an unsafe plugin is caught', { timeout: 60_000 }, () => {
  test('an outside call before a post', async () => {
    let deploys
    const fresh = () => {
      deploys = 0
      return bot((agent) =>
        agent.command('go', (ctx) => {
          deploys++
          return ctx.reply('Deployed')
        }),
      )
    }
    const { message } = await findingsOf(fresh, go, { observe: () => ({ deploys }) })
    expect(message).toContain('what `observe` gives is { deploys: 2 }, and { deploys: 1 } without the crash')
    expect(message).toContain('On Switch 0.19, crashed as a handler started or went on (last, ada said "@bot go")')
  })

  test('a count in the store, even with no wait after it', async () => {
    const plugin = bot((agent) => agent.command('go', () => agent.store.set('n', (agent.store.get('n') ?? 0) + 1)))
    expect((await findingsOf(plugin, go)).findings).toEqual([
      {
        dialect: '0.19',
        point: 'just after `agent.store` wrote "n" (last, ada said "@bot go")',
        differences: ['"n" of bot\'s `agent.store` is 2, and 1 without the crash'],
      },
    ])
  })

  test('a mark that is set before the work is done', async () => {
    const plugin = bot((agent) =>
      agent.command('go', async (ctx) => {
        if (agent.store.get(ctx.id)) return
        agent.store.set(ctx.id, true)
        await ctx.reply('Welcome')
      }),
    )
    expect((await findingsOf(plugin, go)).message).toContain('in general, "Welcome" was never posted')
  })

  test('a timer in place of a job', async () => {
    const later = (agent) => sleep(agent.clock, 5_000).then(() => agent.room('general').post('Tea'))
    const plugin = bot((agent) => agent.command('go', () => void later(agent)))
    expect((await findingsOf(plugin, go)).message).toContain('"Tea" was never posted')
  })

  test('a post at every start', async () => {
    const plugin = bot((agent) => agent.onStart(() => agent.room('general').post('Hello')))
    expect((await findingsOf(plugin, go)).message).toContain('"Hello" was posted twice, and once without the crash')
  })

  test("a variable in place of state, by the scenario's own assertion", async () => {
    const plugin = bot((agent) => {
      let count = 0
      agent.command('go', (ctx) => ctx.reply(`${++count}`))
    })
    const scenario = async (world) => expect([...(await go(world)), ...(await go(world))]).toEqual(['1', '2'])
    expect((await findingsOf(plugin, scenario)).message).toContain('the scenario threw: expected')
  })
})

describe('a check that would mean nothing is refused', () => {
  const plugin = bot((agent) => agent.command('go', (ctx) => ctx.reply(`${Math.random()}`)))

  test.each([
    ['Two runs differ even without a crash', go, {}],
    ['No handler ran', (world) => world.person('ada').say('@other go'), {}],
    ['`observe` gave a promise', go, { observe: async () => 1 }],
    ['`dialects` is empty', go, { dialects: [] }],
    ['its own fault', () => Promise.reject(new Error('its own fault')), {}],
  ])('%s', (words, scenario, options) => expect(crashEverywhere(plugin, scenario, options)).rejects.toThrow(words))
})
