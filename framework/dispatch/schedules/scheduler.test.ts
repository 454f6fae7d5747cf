import { sleep } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'
import { botWith } from '../../test-support/bot.ts'
import { nextDue } from './when.ts'

const quiet = { dialect: '0.32', reconcileEvery: '1h' }
const iso = (time) => new Date(time).toISOString().slice(0, 16)

test('cron keeps local time across a change of daylight saving', () => {
  const when = { cron: '0 9 * * *', timezone: 'Europe/Oslo' }
  const saturday = nextDue(when, Date.parse('2026-03-28T00:00Z'))
  expect([saturday, nextDue(when, saturday)].map(iso)).toEqual(['2026-03-28T08:00', '2026-03-29T07:00'])
})

test.each([
  ['once', ['12:10', '12:20', '13:00']],
  ['skip', ['12:10', '13:00']],
])('runs that were missed while down: %s', async (missed, expected) => {
  const setup = (agent) =>
    agent.cron('*/10 * * * *', (ctx) => agent.room('general').post(iso(ctx.due).slice(11)), { missed, timezone: 'UTC' })
  const { world, bot } = await botWith(setup, quiet)
  await world.advance('15m')
  bot.crash()
  await world.advance('40m')
  await bot.restart()
  await world.advance('6m')
  expect(bot.posts).toEqual(expected)
})

test('a run that is still going is not piled upon, and has its own state', async () => {
  const starts = []
  const setup = (agent) =>
    agent.every('10s', (ctx) => {
      ctx.state.set('runs', (ctx.state.get('runs') ?? 0) + 1)
      starts.push(ctx.state.get('runs'))
      return sleep(agent.clock, 25_000)
    })
  const { world } = await botWith(setup, quiet)
  await world.advance('95s')
  expect(starts).toEqual([1, 2, 3])
})

test('a job that a handler adds runs once, through a retry and a crash, unless it is cancelled', async () => {
  let tries = 0
  const setup = (agent) => {
    const reminders = agent.jobs('remind', (ctx) => agent.room('general').post(`Remember: ${ctx.data}`))
    agent.command('remind', (ctx) => {
      reminders.add({ at: agent.clock.now() + 60_000 }, ctx.request)
      if (++tries === 1) throw new Error('once')
    })
    agent.command('forget', () => reminders.cancel(reminders.list().at(-1).id))
  }
  const { world, bot, ada } = await botWith(setup, quiet)
  for (const text of ['remind tea', 'remind cake', 'forget']) await ada.say(`@bot ${text}`)
  bot.crash()
  await world.advance('5m')
  await bot.restart()
  await world.advance('5m')
  expect(bot.posts).toEqual(['Remember: remind tea'])
})

test('with a lease, only the holder runs it, and the standby takes over', async () => {
  const world = createWorld()
  const runs = []
  const plugin = {
    name: 'p',
    setup: (agent) => agent.cron('* * * * *', () => runs.push(agent.name), { lease: agent.lease('general', 'cron') }),
  }
  const first = await world.start(plugin, { name: 'first' })
  await world.advance('10s')
  await world.start(plugin, { name: 'second' })
  await world.advance('2m')
  first.crash()
  await world.advance('2m')
  expect(runs).toEqual(['first', 'first', 'second', 'second'])
})
