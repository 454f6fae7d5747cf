import { sleep, z } from 'switch-agents'
import { durableTools, reminderJobs, roomTools } from 'switch-agents/ai'
import { describe, expect, test } from 'vitest'
import { forApproval } from './shown.ts'
import { calling, SDKS, startBot } from './test-support/bot.ts'

const table = z.object({ table: z.string() })
const REFUSED = 'A person refused this call, so drop was not run.'

function database(extra = {}) {
  const ran = []
  const make = (name) => ({
    inputSchema: table,
    execute: ({ table }) => `${name} ${table} #${ran.push(`${name} ${table}`)}`,
  })
  return {
    ran,
    tools: () => ({ count: make('count'), drop: { ...make('drop'), ...extra } }),
    guard: { approve: ['drop'] },
  }
}

describe.each(SDKS)('with ai $version', (sdk) => {
  test.each([
    ['generateText', '0.19'],
    ['streamText', '0.19'],
    ['generateText', '0.32'],
  ])('%s on %s: each parallel call has its own approval, through a crash and a deploy', async (via, dialect) => {
    const { ran, ...options } = database()
    const script = calling(['drop', { table: 'old' }], ['count', { table: 'old' }], ['drop', { table: 'users' }])
    const bot = await startBot(sdk, script, { ...options, via, world: { dialect, chatApp: true } })
    const { ada, bob, agent, world, restart, requests } = bot
    await ada.say('@bot tidy up')
    const shown = () => (dialect === '0.19' ? agent.messages : world.switch.cards('general'))
    const threadOf = (word) => agent.messages.find(({ text }) => text.includes(word)).id
    const answer = (person, verdict, word) =>
      dialect === '0.19'
        ? person.say(verdict ? 'yes' : 'no', { thread: threadOf(word) })
        : person[verdict ? 'approve' : 'deny'](word)
    expect(shown()).toHaveLength(2)
    await answer(bob, true, 'users')
    expect(ran).toEqual(['count old'])
    await answer(ada, true, 'old')
    bot.settings.system = 'Be careful.'
    await restart()
    expect(ran).toEqual(['count old', 'drop old'])
    await answer(ada, false, 'users')
    expect(agent.posts.at(-1)).toBe(`drop old #2 | count old #1 | {"notApproved":"${REFUSED}"}`)
    expect([ran.length, requests.length]).toEqual([2, 2])
  })

  test('the same call again needs another approval, and a time-out is a result', async () => {
    const { ran, ...options } = database()
    const script = ({ results }) => (results.length < 2 ? [['drop', { table: 'old' }]] : results[1])
    const { ada, agent, world } = await startBot(sdk, script, {
      ...options,
      guard: { approve: ['drop'], timeout: '30s' },
    })
    const question = 'Run drop?\n\n```\n{"table":"old"}\n```\n\nSay yes or no.'
    expect(await ada.say('@bot go')).toEqual([question])
    expect(await ada.say('yes')).toEqual([question])
    await world.advance('1m')
    expect(agent.posts.at(-1)).toContain('Nobody approved this call in time')
    expect(ran).toEqual(['drop old'])
  })

  test("a tool shaped as an MCP client's converts its results, and not a refusal", async () => {
    const lookup = sdk.ai.dynamicTool({
      inputSchema: sdk.ai.jsonSchema({ type: 'object', properties: { id: { type: 'number' } } }),
      needsApproval: ({ id }) => id === 2,
      execute: async ({ id }) => ({ content: [{ type: 'text', text: `row ${id}` }], isError: false }),
      toModelOutput: ({ output }) => ({ type: 'text', value: output.content[0].text }),
    })
    const { ada } = await startBot(sdk, calling(['lookup', { id: 1 }], ['lookup', { id: 2 }]), {
      tools: () => ({ lookup }),
    })
    await ada.say('@bot go')
    expect(await ada.say('no')).toEqual(['row 1 | A person refused this call, so lookup was not run.'])
  })

  test('a tool that threw, yielded or gave a date is not run again', async () => {
    let runs = 0
    const { tools, guard } = database()
    const inputSchema = z.object({})
    const others = {
      fail: { inputSchema, execute: () => Promise.reject(new Error(`fault ${++runs}`)) },
      date: { inputSchema, execute: () => ({ at: new Date(0), runs: ++runs }) },
      slow: {
        inputSchema,
        async *execute() {
          yield 'begun'
          yield `ended ${++runs}`
        },
      },
    }
    const script = calling(['fail', {}], ['date', {}], ['slow', {}], ['drop', { table: 'a' }])
    const { ada, restart } = await startBot(sdk, script, { tools: () => ({ ...tools(), ...others }), guard })
    await ada.say('@bot go')
    await restart()
    expect(await ada.say('yes')).toEqual([
      expect.stringMatching(
        /^(Error: )?fault 1 \| {"at":"1970-01-01T00:00:00.000Z","runs":2} \| ended 3 \| drop a #1$/,
      ),
    ])
    expect(runs).toBe(3)
  })

  test('"stop" ends a tool, an approval and the loop', async () => {
    const { ran, tools, guard } = database()
    let signal
    const wait = (ctx) => ({
      inputSchema: z.object({}),
      execute(_, { abortSignal }) {
        signal = abortSignal
        return sleep(ctx.agent.clock, 60_000, signal)
      },
    })
    const script = calling(['wait', {}], ['drop', { table: 'a' }])
    const { ada, agent, world, requests } = await startBot(sdk, script, {
      tools: (ctx) => ({ ...tools(), wait: wait(ctx) }),
      guard,
    })
    await ada.say('@bot go')
    expect(await ada.say('@bot stop')).toEqual(['Stopped.'])
    await ada.say('yes')
    await world.advance('1m')
    expect([signal.aborted, ran, requests.length, agent.held()]).toEqual([true, [], 1, []])
    expect(agent.logs.filter(({ level }) => level === 'warn')).toEqual([])
  })
})

const [, sdk] = SDKS

test('an agent cannot approve what it asked for', async () => {
  const { ran, ...options } = database()
  const { world, ada } = await startBot(sdk, calling(['drop', { table: 'a' }]), options)
  const other = world.agent('other')
  const { replies } = await other.say('@bot go')
  await other.say('yes', { thread: replies[0].id })
  expect(ran).toEqual([])
  await ada.approve()
  expect(ran).toEqual(['drop a'])
})

test('the activity card has a line for each tool', async () => {
  const { ada, world } = await startBot(sdk, calling(['count', { table: 'a' }]), {
    ...database(),
    world: { dialect: '0.32', chatApp: true },
  })
  await ada.say('@bot go')
  expect(world.switch.activity('general')).toMatchObject([
    { status: 'completed', lines: [{ title: 'count', status: 'completed' }] },
  ])
})

test('a guard that could not hold is refused', () => {
  const { tools } = database()
  expect(() => durableTools({ reply() {} }, tools(), { approve: ['dorp'] })).toThrow('Choose from: count, drop.')
  expect(() => durableTools({}, tools(), { approve: ['drop'] })).toThrow('Pass `room`.')
})

test('an approval shows its input exactly, with nothing hidden', () => {
  const input = { text: '``` @channel <!here> a\u202eb\u200b\u{e0041}\n', to: 'ada@example.com' }
  const [, json] = /^```\n(.*)\n```$/.exec(forApproval(input))
  expect(JSON.parse(json)).toEqual(input)
  expect(json).toMatch(/^[ -_a-~]+$/)
  expect(json).not.toMatch(/@channel|<!here/)
  expect(json).toContain('ada@example.com')
})

test('the room tools act once, through a crash', async () => {
  const rounds = [
    [
      ['post', { text: 'Hi @all' }],
      ['sendFile', { name: 'a.txt', content: 'A' }],
      ['writeDocument', { name: 'Plan', content: 'Tea' }],
      ['setReminder', { minutes: 2, text: 'tea @here' }],
    ],
    [['askPerson', { question: 'Which?' }]],
    [['delegate', { agent: 'other', request: 'Is it good?' }]],
    [
      ['listDocuments', {}],
      ['readDocument', { name: 'Plan' }],
      ['readHistory', { limit: 20 }],
    ],
  ]
  let reminders
  const { ada, agent, world, restart, requests } = await startBot(sdk, ({ number }) => rounds[number - 1] ?? 'Done', {
    setup: (agent) => {
      reminders = reminderJobs(agent)
    },
    tools: (ctx) => roomTools(ctx, { reminders }),
  })
  const other = world.agent('other')
  await other.join()
  await ada.say('@bot go')
  await restart()
  const { replies } = await ada.say('Green')
  await restart()
  await other.say('Very', { thread: replies.at(-1).thread })
  await world.advance('2m')
  expect(agent.posts).toEqual([
    'Hi @\u200ball',
    'a.txt',
    'Which?',
    'Asking other:',
    '@other Is it good?',
    'Done',
    '@ada Reminder: tea @\u200bhere',
  ])
  expect(agent.messages[1].files).toMatchObject([{ name: 'a.txt', text: 'A' }])
  const results = requests[4].messages.filter(({ role }) => role === 'tool').slice(4, 8)
  expect(results.map(({ content }) => JSON.parse(content))).toMatchObject([
    { from: 'ada', is: 'person', text: 'Green' },
    { from: 'other', is: 'agent', text: 'Very' },
    [{ name: 'Plan' }],
    { name: 'Plan', text: 'Tea' },
  ])
  expect(requests[4].messages.at(-1).content).toContain(
    '"from":"ada","is":"person","id":"@ada:stand-in","text":"@bot go"',
  )
})
