import { sleep, z } from 'switch-agents'
import { durableModel } from 'switch-agents/ai'
import { describe, expect, test } from 'vitest'
import { SDKS, startBot } from './test-support/bot.ts'
import { KEY, refusal } from './test-support/provider.ts'

const counting = ({ number }) => `answer ${number}`

describe.each(SDKS)('with ai $version', (sdk) => {
  const { ai } = sdk

  describe.each(['generateText', 'streamText'])('%s', (via) => {
    test('a finished call outlasts an error, a crash and a deploy with other instructions', async () => {
      let runs = 0
      const { ada, agent, restart, world, requests } = await startBot(sdk, counting, {
        async handler(ctx, model) {
          const prompt = `It is ${new Date(ctx.agent.clock.now()).toISOString()}. Hello`
          const result = await ai[via]({ model: durableModel(ctx, model), system: `Version ${++runs}`, prompt })
          const said = `${await result.text} ${(await result.usage).totalTokens} ${(await result.response).timestamp.getFullYear()}`
          if (runs === 1) throw new Error('a fault')
          await ctx.sleep('1m')
          await ctx.reply(said)
        },
      })
      await ada.say('@bot hello')
      await world.advance('10s')
      await restart()
      await world.advance('1m')
      expect([runs, requests.length, agent.posts]).toEqual([3, 1, ['answer 1 100 2026']])
    })

    test("a model's words ping nobody", async () => {
      const { ada } = await startBot(sdk, () => 'Hey @channel and <!here>, ask @bob', { via })
      expect(await ada.say('@bot hello')).toEqual(['Hey @\u200bchannel and <!\u200bhere>, ask @bob'])
    })

    test('a rejected key is said once and never shown', async () => {
      const { ada, agent, world } = await startBot(sdk, counting, { via, provider: { apiKey: `${KEY}-old` } })
      await ada.say('@bot hello')
      await world.advance('1m')
      expect(agent.posts).toEqual([
        "The model's provider rejected my key (HTTP 401). Whoever runs me needs to check the key.",
      ])
      expect(agent.held()).toHaveLength(1)
      expect(JSON.stringify([agent.logs, agent.held()])).not.toContain(KEY)
    })

    test('Retry-After is kept to, through a restart too', async () => {
      const script = ({ number }) => (number === 1 ? refusal(429, { 'retry-after': '900' }) : 'Here')
      const { ada, agent, world, restart, requests } = await startBot(sdk, script, { via })
      await ada.say('@bot hello')
      await restart()
      await world.advance('14m')
      expect(requests).toHaveLength(1)
      await world.advance('1m')
      expect(agent.posts).toEqual(["The model's provider is busy or away. I will keep trying.", 'Here'])
    })

    test("a person's turns are limited, and not another's, until midnight", async () => {
      const options = { via, model: { limits: { person: { turns: 1 } } } }
      const { ada, bob, agent, world, requests } = await startBot(sdk, counting, options)
      await ada.say('@bot one')
      expect(await ada.say('@bot two')).toEqual([
        'You have reached your daily limit of turns. It starts again at midnight (UTC).',
      ])
      expect(await bob.say('@bot three')).toEqual(['answer 2'])
      agent.stepClock('12h')
      await ada.say('@bot four')
      await world.advance('10s')
      expect([requests.length, agent.held()]).toEqual([3, []])
    })
  })

  test('structured output is stored, and no spelling of a ping survives it', async () => {
    const script = () => '{"a":"\\u0040channel","b":"x\\n@all"}'
    const { ada, agent, world, restart, requests } = await startBot(sdk, script, {
      async handler(ctx, model) {
        const output = ai.Output.object({ schema: z.object({ a: z.string(), b: z.string() }) })
        const result = await ai.generateText({ model: durableModel(ctx, model), prompt: 'Go', output })
        await ctx.sleep('5s')
        await ctx.reply(`${result.output.a} ${result.output.b}`)
      },
    })
    await ada.say('@bot hello')
    await restart()
    await world.advance('5s')
    expect([requests.length, agent.posts]).toEqual([1, ['@\u200bchannel x\n@\u200ball']])
  })

  test('calls that come in another order after a crash each get their own answer', async () => {
    const roles = ['slow', 'quick']
    let clock
    const script = async ({ messages: [{ content }], number }) => {
      if (number === 1) await sleep(clock, 60_000)
      return `for ${content}`
    }
    const { ada, agent, world, restart, requests } = await startBot(sdk, script, {
      async handler(ctx, model) {
        clock = ctx.agent.clock
        const durable = durableModel(ctx, model)
        const ask = async (system) =>
          `${system}: ${(await ai.generateText({ model: durable, system, prompt: 'Go' })).text}`
        await ctx.reply((await Promise.all(roles.map(ask))).join(', '))
      },
    })
    await ada.say('@bot hello')
    roles.reverse()
    await restart()
    await world.advance('5s')
    expect([requests.length, agent.posts]).toEqual([3, ['quick: for quick, slow: for slow']])
  })
})

const [, sdk] = SDKS

test('another question in a later try is a new call, and that is logged', async () => {
  let runs = 0
  const { ada, agent, world } = await startBot(sdk, counting, {
    async handler(ctx, model) {
      const { text } = await sdk.ai.generateText({ model: durableModel(ctx, model), prompt: `Question ${++runs}` })
      if (runs === 1) throw new Error('a fault')
      await ctx.reply(text)
    },
  })
  await ada.say('@bot hello')
  await world.advance('10s')
  expect(agent.posts).toEqual(['answer 2'])
  expect(agent.logs.filter(({ msg }) => msg.includes('asked something else'))).toHaveLength(1)
})

test('a short outage passes in silence, and a long one is given up and can be replayed', async () => {
  let failures = 2
  const script = () => (failures-- > 0 ? refusal(503) : 'Here')
  const { ada, agent, world } = await startBot(sdk, script, { model: { patience: '1m' } })
  await ada.say('@bot hello')
  await world.advance('10s')
  expect(agent.posts).toEqual(['Here'])
  failures = Infinity
  await ada.say('@bot again')
  await world.advance('2m')
  expect(agent.posts.slice(2)).toEqual(["The model's provider is not available (HTTP 503). Ask again later."])
  failures = 0
  await agent.replay()
  await world.advance('1m')
  expect(agent.posts.slice(3)).toEqual(['Here'])
})

test.each([
  ['the server reports', undefined],
  ['are estimated', null],
])("tokens that %s count for the agent's limit and the metrics", async (_, usage) => {
  const { ada, bob, agent } = await startBot(sdk, counting, { usage, model: { limits: { agent: { tokens: 20 } } } })
  await ada.say('@bot one')
  expect(await bob.say('@bot two')).toEqual([
    'I have reached my daily limit of tokens. It starts again at midnight (UTC).',
  ])
  const tokens =
    usage === null ? { inputTokens: expect.toSatisfy((n) => n > 20) } : { inputTokens: 70, outputTokens: 30 }
  expect(agent.process.wiring.needs.counters).toMatchObject({ modelCalls: 1, ...tokens })
})

test('a refused request is said, logged with its reason, and not tried again', async () => {
  const { ada, agent, world, requests } = await startBot(sdk, () => refusal(404, {}, 'No such model.'))
  await ada.say('@bot hello')
  await world.advance('1m')
  expect(agent.posts).toEqual([expect.stringContaining('refused my request (HTTP 404)')])
  expect(agent.logs.map(({ msg }) => msg)).toContainEqual(expect.stringContaining('No such model.'))
  expect([requests.length, agent.held().length]).toEqual([1, 1])
})

test('a schedule has a model too, and its limit', async () => {
  const { agent, world } = await startBot(sdk, counting, {
    setup: (agent, model) =>
      agent.every('10s', async (ctx) => {
        const durable = durableModel(ctx, model, { limits: { agent: { turns: 2 } } })
        await agent.room('general').post((await sdk.ai.generateText({ model: durable, prompt: 'News?' })).text)
      }),
  })
  await world.advance('45s')
  expect([agent.posts, agent.held()]).toEqual([['answer 1', 'answer 2'], []])
})

test('a stream that breaks off is not stored', async () => {
  const broken = new Response('data: {"choices":[{"index":0,"delta":{"content":"Half"}}]}\n\n')
  const { ada, agent, world } = await startBot(sdk, ({ number }) => (number === 1 ? broken : 'Whole'), {
    via: 'streamText',
  })
  await ada.say('@bot hello')
  await world.advance('10s')
  expect(agent.posts).toEqual(['Whole'])
})

test("a model's name is refused with the fix", () => {
  expect(() => durableModel({}, 'openai/gpt')).toThrow("gateway('…')")
})
