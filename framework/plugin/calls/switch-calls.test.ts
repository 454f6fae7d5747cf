import { describe, expect, test } from 'vitest'
import { botWith, DIALECTS } from '../../test-support/bot.ts'
import { conversation } from '../../test-support/conversation.ts'

const REPO = { type: 'github', name: 'code', urls: ['https://git.example/app'] }
const DAILY = { text: 'Report', cron: '0 9 * * *', timezone: 'Europe/London' }
const HOUR = 3_600_000

async function setUp(dialect, options = {}) {
  const heard = []
  let api
  const { world, bot } = await botWith(
    (agent) => {
      api = agent
      agent.on('mention', (ctx) => void heard.push(ctx.request))
    },
    { dialect, now: Date.parse('2027-07-01T00:00:00Z'), ...options },
  )
  const run = (promise) => world.clock.run(promise)
  return { world, bot, heard, run, agent: api, room: api.room('general') }
}

describe.each(DIALECTS)('on %s', (dialect) => {
  test('a targeted message says whom it reached, and is refused for someone who is not there', async () => {
    const { world, room, run } = await setUp(dialect)
    world.switch.addAgent('off')
    world.switch.invite('general', 'off')
    const thread = world.switch.person('ada').say('general', 'hello')
    const { id, statuses } = await run(room.tell({ names: ['@off'] }, 'Wake up, @channel', { thread }))
    expect(statuses).toEqual({ off: 'disconnected' })
    const sent = world.switch.messages('general').find((message) => message.id === id)
    expect(sent).toMatchObject({ body: '@off Wake up, @\u200bchannel', thread, pingsRoom: false })
    await expect(run(room.tell({ names: ['nobody'] }, 'Hi'))).rejects.toThrow('Targets not in room: nobody')
    await expect(run(room.tell({ roles: ['lead'] }, 'Hi'))).rejects.toThrow('Roles not defined in room: lead')
  })

  test('references and links can be set again without harm', async () => {
    const { world, room, run, agent } = await setUp(dialect)
    const ops = world.switch.addRoom({ name: 'ops', agents: ['bot'] }).id
    const id = await run(room.addReference(REPO))
    expect(await run(room.addReference(REPO))).toBe(id)
    for (const _ of [1, 2]) await run(agent.room('ops').attachReference(id))
    for (const each of [room, agent.room('ops')]) {
      expect(await run(each.references())).toEqual([{ ...REPO, id, description: '', instructions: '' }])
    }
    await expect(run(room.addReference({ ...REPO, type: 'wiki' }))).rejects.toThrow("Unknown reference type 'wiki'")
    await expect(run(room.addReference({ ...REPO, urls: [] }))).rejects.toThrow('Invalid value')

    for (const label of ['support', 'support', 'parent']) await run(room.link('ops', label))
    await expect(run(room.link('ops', ' '))).rejects.toThrow('needs a label')
    await expect(run(room.link('general', 'self'))).rejects.toThrow('cannot link to itself')
    await expect(run(room.link('nowhere', 'x'))).rejects.toMatchObject({ code: 'unknown_room' })
    expect(await run(room.links())).toEqual([
      { room: { id: ops, name: 'ops', description: '' }, label: 'parent', isMember: true },
    ])
    for (const _ of [1, 2]) await run(room.unlink(ops))
    expect(await run(room.links())).toEqual([])
  })
})

test('a targeted message that cannot be one message to someone is not sent', async () => {
  const { room } = await setUp('0.32')
  await expect(room.tell({}, 'Hi')).rejects.toThrow('particular agents')
  await expect(room.tell({ names: ['everyone'] }, 'Hi')).rejects.toThrow('particular agents')
  await expect(room.tell({ names: ['bot'] }, ' ')).rejects.toMatchObject({ code: 'empty_post' })
  await expect(room.tell({ names: ['bot'] }, 'x'.repeat(70_000))).rejects.toMatchObject({ code: 'too_large' })
})

describe('room schedules', () => {
  test.each(['0.9', '0.19', '0.31'])('%s says that it has none', async (dialect) => {
    const { room, run } = await setUp(dialect)
    for (const call of [() => room.schedules(), () => room.addSchedule(DAILY), () => room.pauseSchedule('x')]) {
      await expect(run(call())).rejects.toMatchObject({ code: 'unsupported', message: /came with Switch 0.32/ })
    }
  })

  test('one mentions its agent when it is due, until it is paused or deleted', async () => {
    const { world, room, run, heard } = await setUp('0.32')
    const { id, ...made } = await run(room.addSchedule(DAILY))
    const nextRun = Date.parse('2027-07-01T08:00:00Z')
    expect(made).toEqual({ ...DAILY, agents: ['bot'], paused: false, isOwn: true, nextRun })
    expect((await run(room.addSchedule(DAILY))).id).toBe(id)
    await run(room.updateSchedule(id, { text: 'Tick', cron: '* * * * *' }))
    await world.advance('130s')
    expect(heard).toEqual(['Tick', 'Tick'])
    await run(room.pauseSchedule(id))
    await world.advance('2m')
    await run(room.pauseSchedule(id, false))
    await world.advance('1m')
    for (const _ of [1, 2]) await run(room.deleteSchedule(id))
    await run(room.addSchedule({ text: 'Once', at: new Date(world.clock.now() + 30_000) }))
    await world.advance('2m')
    expect(heard).toEqual(['Tick', 'Tick', 'Tick', 'Once'])
    expect(await run(room.schedules())).toMatchObject([{ text: 'Once', nextRun: undefined }])
  })

  test('the loop guard lets a schedule go on in a room where nobody speaks', async () => {
    const { world, bot } = await botWith(
      (agent) => {
        agent.onStart(() => agent.room('general').addSchedule({ text: 'Tick', cron: '* * * * *' }))
        agent.on('mention', (ctx) => ctx.reply('Tock'))
      },
      { dialect: '0.32', now: Date.parse('2027-07-01T00:00:00Z') },
    )
    await world.advance('1830s')
    expect(world.switch.messages('general').filter(({ body }) => body === 'Tock')).toHaveLength(30)
    expect(bot.logs.filter(({ level }) => level === 'warn')).toEqual([])
  })

  test('a bad one is refused with its cause', async () => {
    const { room, run } = await setUp('0.32')
    for (const [change, cause] of [
      [{ cron: 'daily' }, 'not a cron rule'],
      [{ timezone: 'Mars/Olympus' }, 'Unknown timezone'],
      [{ cron: undefined, at: 1 }, 'in the future'],
      [{ cron: undefined, at: Number.NaN }, 'either `cron` or `at`'],
      [{ at: 1 }, 'either `cron` or `at`'],
      [{ agents: ['nobody'] }, 'Not here: nobody'],
      [{ text: 'x'.repeat(4_001) }, '4000 characters'],
    ]) {
      await expect(run(room.addSchedule({ ...DAILY, ...change }))).rejects.toThrow(cause)
    }
  })

  test('the newest servers refuse an agent that anyone may address, and the error says what is needed', async () => {
    const { room, run } = await setUp('0.32', { unreleased: true })
    await expect(run(room.addSchedule(DAILY))).rejects.toMatchObject({
      code: 'forbidden',
      fix: expect.stringMatching(/addressing/),
    })
  })
})

describe('in a handler', () => {
  async function changesAfter(fault) {
    let room
    let tries = 0
    const { world, ada, posts } = await conversation(
      (agent) =>
        agent.on('mention', async (ctx) => {
          room = ctx.room
          await room.tell({ names: ['ada'] }, `Try ${++tries}`)
          await room.addSchedule({ text: 'Later', at: world.clock.now() + HOUR })
          await room.addReference({ ...REPO, urls: [`https://git.example/${fault ? 'app' : tries}`] })
          if (tries === 1) throw new Error('not yet')
          await ctx.reply('Done')
        }),
      { dialect: '0.32', bridge: true },
    )
    if (fault) world.switch.inject('drop-ack', { path: `/ops/${fault}` })
    await ada.say('@bot go')
    await world.advance('1m')
    const count = async (list) => (await world.clock.run(list)).length
    return [tries, posts().map(({ body }) => body), await count(room.schedules()), await count(room.references())]
  }

  test.each([undefined, 'send_targeted_message', 'create_room_schedule', 'attach_reference_to_room'])(
    'a later try repeats nothing (answer lost: %s)',
    async (fault) => {
      expect(await changesAfter(fault)).toEqual([2, ['@ada Try 1', 'Done'], 1, 1])
    },
  )
})
