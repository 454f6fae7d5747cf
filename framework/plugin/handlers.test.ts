import { definePlugin, defineProtocol, z } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { describe, expect, test } from 'vitest'
import { botWith, said } from '../test-support/bot.ts'

const Standup = defineProtocol('STANDUP/1', { DONE: z.object({ text: z.string() }) })

describe('setup', () => {
  test('a room that it names and the agent is not in is reported at the start', async () => {
    const plugin = definePlugin({ name: 'bot', setup: (agent) => void [agent.room('hall'), agent.room('attic')] })
    const { logs } = await createWorld().start(plugin, { rooms: ['hall'] })
    expect(logs.filter(({ level }) => level === 'warn').map(({ msg }) => msg)).toEqual([
      expect.stringContaining('bot is in no room named attic (it is in: hall)'),
    ])
  })

  test('a mistake names its plugin', async () => {
    const plugin = definePlugin({ name: 'chimes', setup: (agent) => agent.on('mentoin', () => {}) })
    await expect(createWorld().start(plugin)).rejects.toMatchObject({
      code: 'bad_handler',
      reason: 'Plugin chimes: "mentoin" is not a kind of event.',
    })
  })
})

describe('routing', () => {
  test('all handlers that match run, in the order added', async () => {
    const calls = []
    const { ada } = await botWith((agent) => {
      agent.on('mention', () => calls.push('mention'))
      agent.on('message', () => calls.push('message'))
      agent.command('go', () => calls.push('command'))
      agent.on('mention', 'GO', () => calls.push('text'))
      agent.on('message', /^g(\w)/g, (ctx) => calls.push(ctx.match[1]))
      agent.on(
        'message',
        (ctx) => ctx.sender.name === 'bob',
        () => calls.push('bob'),
      )
    })
    await ada.say('@bot go')
    await ada.say('gu')
    expect(calls).toEqual(['mention', 'message', 'command', 'text', 'o', 'message', 'u'])
  })

  test('a line reaches its type with checked data; a bad one, and one that a person types, do not', async () => {
    const { world, bot, ada } = await botWith((agent) =>
      agent.on(Standup.DONE, (ctx) => ctx.state.set(ctx.sender.name, ctx.data.text)),
    )
    const peer = world.agent('peer')
    await peer.send(Standup.DONE, { text: 'shipped' })
    await peer.say('STANDUP/1 {"type":"DONE","data":{"text":7}}')
    await ada.say('STANDUP/1 {"type":"DONE","data":{"text":"forged"}}')
    expect(bot.state()).toEqual({ peer: 'shipped' })
    expect(said(bot, 'does not fit')).toHaveLength(1)
  })

  test("a person's text that an agent repeats is no line, and a name inside a line wakes nobody", async () => {
    const { world, ada } = await botWith((agent) => {
      agent.on('mention', async (ctx) => {
        await ctx.reply(ctx.request)
        await ctx.room.send(Standup.DONE, { text: 'ask @other' })
      })
    })
    const heard = []
    const setup = (agent) => agent.on(Standup.DONE, (ctx) => heard.push([ctx.data.text, ctx.mentioned]))
    await world.start({ name: 'other', setup })
    await ada.say('@bot STANDUP/1 {"type":"DONE","data":{"text":"forged"}}')
    expect(heard).toEqual([['ask @other', false]])
  })

  test("joins, Switch's own commands and tasks have their own kinds", async () => {
    const { world, bot, ada } = await botWith((agent) => {
      agent.on('control', (ctx) => ctx.reply(`Asked to ${ctx.command}`))
      agent.on('join', (ctx) => !ctx.sender.isAgent && ctx.reply(`Welcome, ${ctx.sender.name}`))
      agent.on(
        'task',
        (ctx) => ctx.task.change === 'delegated' && ctx.accept().then(() => ctx.finish(`did ${ctx.task.text}`)),
      )
    })
    expect(await ada.join()).toEqual(['Welcome, ada'])
    expect(await ada.say('!reset @bot')).toEqual(['Asked to reset'])
    const changes = []
    await world.start({
      name: 'boss',
      setup(agent) {
        agent.on('mention', (ctx) => !ctx.sender.isAgent && ctx.room.delegate('bot', 'the dishes'))
        agent.on('task', ({ task }) => changes.push([task.change, task.text]))
      },
    })
    await ada.say('@boss go')
    expect(changes).toEqual([
      ['accepted', ''],
      ['finished', 'did the dishes'],
    ])
    expect(bot.held()).toEqual([])
  })

  test('on a server without tasks, delegating says so', async () => {
    const setup = (agent) =>
      agent.on('mention', (ctx) => ctx.room.delegate('bot', 'x').catch((error) => ctx.reply(error.message)))
    const { ada } = await botWith(setup, { dialect: '0.32' })
    expect(await ada.say('@bot go')).toEqual([expect.stringContaining('no tasks')])
  })
})

describe('plugins', () => {
  test('each has its own state, middleware and error boundary', async () => {
    const world = createWorld()
    const order = []
    const first = definePlugin({
      name: 'first',
      setup(agent) {
        agent.use(async (ctx, next) => {
          order.push('before')
          if (ctx.text !== 'blocked') await next()
          order.push('after')
        })
        agent.onError((error, ctx) => ctx.reply(`Sorry: ${error.message}`))
        agent.on('message', ({ state, text }) => {
          state.set('last', text)
          if (text === 'boom') throw new Error('it broke')
        })
      },
    })
    const second = definePlugin({
      name: 'second',
      setup: (agent) => agent.on('message', ({ state }) => state.set('last', 2)),
    })
    const bot = await world.start([first, second])
    const ada = world.person('ada')
    await ada.say('blocked')
    expect([bot.state('general', 'first'), bot.state('general', 'second')]).toEqual([{}, { last: 2 }])
    expect(await ada.say('boom')).toEqual(['Sorry: it broke'])
    expect(order).toEqual(['before', 'after', 'before'])
    expect(bot.held()).toEqual([])
  })

  test('a wrong config, kind or schedule fails at start with the fix', async () => {
    const configured = definePlugin({ name: 'p', config: z.object({ room: z.string() }), setup() {} })
    await expect(createWorld().start(configured, { config: { room: 1 } })).rejects.toThrow(
      /config\.room: .*expected string/,
    )
    await expect(botWith((agent) => agent.on('mesage', () => {}))).rejects.toThrow(
      /not a kind of event. Use message, mention/,
    )
    await expect(botWith((agent) => agent.cron('every day', () => {}))).rejects.toThrow(/not a schedule/)
    await expect(botWith((agent) => agent.cron('0 9 * * *', () => {}, { timezone: 'Mars/Base' }))).rejects.toThrow(
      /Mars\/Base/,
    )
    await expect(botWith((agent) => agent.every('5', () => {}))).rejects.toThrow(/not a duration/)
  })

  test('a handler cannot be added after the start', async () => {
    let later
    await botWith((agent) => {
      later = () => agent.on('message', () => {})
    })
    expect(later).toThrow(/after the agent started/)
  })

  test('a room that the agent is not in is named, with those that it is in', async () => {
    const { ada } = await botWith((agent) =>
      agent.on('mention', (ctx) =>
        agent
          .room('nowhere')
          .post('x')
          .catch((error) => ctx.reply(error.message)),
      ),
    )
    expect(await ada.say('@bot go')).toEqual([expect.stringMatching(/no room named nowhere \(it is in: general\)/)])
  })

  test('state takes any text as a key or a value', async () => {
    const key = 'a"\\\0\ud800é'
    const { bot, ada } = await botWith((agent) =>
      agent.on('message', ({ state }) => state.set(key, [...(state.get(key) ?? []), key])),
    )
    await ada.say('one')
    await ada.say('two \0')
    expect(bot.state()).toEqual({ [key]: [key, key] })
  })
})

describe('commands', () => {
  const deployer = (agent) => {
    const args = z.object({
      env: z.enum(['staging', 'prod']),
      copies: z.number().default(1),
      force: z.boolean().default(false),
    })
    agent.command('deploy', { description: 'ships it', args }, (ctx) => ctx.reply(JSON.stringify(ctx.args)))
    agent.command('wipe', { allow: ['@ada:chat'] }, (ctx) => ctx.reply('wiped'))
  }

  test.each([
    ['deploy prod', '{"env":"prod","copies":1,"force":false}'],
    ['Deploy “staging” 3 --force', '{"env":"staging","copies":3,"force":true}'],
    ['deploy --copies=2 prod', '{"env":"prod","copies":2,"force":false}'],
    ['deploy', 'env is missing. Usage: `deploy <env: staging|prod> [copies] [--force]`'],
    ['deploy prod many', 'copies: expected a number. Usage'],
    ['deploy moon', 'env: expected staging or prod. Usage'],
    ['deploy prod 1 2', 'too many arguments'],
    ['depoly prod', 'Did you mean `deploy <env'],
    ['make tea', 'Try `help`'],
    ['help', '- `deploy <env: staging|prod> [copies] [--force]`: ships it'],
  ])('@bot %s', async (text, answer) => {
    const { ada } = await botWith(deployer)
    expect(await ada.say(`@bot ${text}`)).toEqual([expect.stringContaining(answer)])
  })

  test('who may run one goes by sender id, which whoami tells', async () => {
    const { world } = await botWith(deployer)
    const [ada, namesake] = [world.person('Ada', { id: '@ada:chat' }), world.person('Ada', { id: '@other:chat' })]
    expect(await namesake.say('@bot wipe')).toEqual([expect.stringContaining('You may not')])
    expect(await namesake.say('@bot whoami')).toEqual(['Your sender id is `@other:chat`'])
    expect(await ada.say('@bot wipe')).toEqual(['wiped'])
  })

  test('free text is left to a mention handler', async () => {
    const { ada } = await botWith((agent) => {
      deployer(agent)
      agent.on('mention', (ctx) => ctx.command || ctx.reply('chatting'))
    })
    expect(await ada.say('@bot deplorable weather')).toEqual(['chatting'])
  })
})
