import { sleep } from 'switch-agents'
import { expect, test } from 'vitest'
import { botWith, never, said } from '../../test-support/bot.ts'

const quiet = { dialect: '0.32', reconcileEvery: '1h' }

async function queueWith(handler, options = {}) {
  const queue = {}
  const setup = (agent) =>
    Object.assign(
      queue,
      agent.jobs('work', (ctx) => handler(ctx, agent), options),
    )
  return { ...(await botWith(setup, quiet)), queue }
}

test('a key names one pending job, through a restart, and is free again once that has run', async () => {
  const ran = []
  const { world, bot, queue } = await queueWith((ctx) => ran.push(ctx.data))
  const key = 'incident \0 \ud800'
  const first = queue.add({ after: '10m' }, 'first', { key })
  await bot.restart()
  expect(queue.add({ after: '1m' }, 'second', { key })).toEqual(first)
  queue.add({ after: '1m' }, 'cancelled', { key: 'other' })
  expect([queue.cancel('other'), queue.cancel('other')]).toEqual([true, false])
  await world.advance('599s')
  expect(ran).toEqual([])
  await world.advance('2s')
  queue.add({ after: 0 }, 'third', { key })
  await world.advance('1s')
  expect(ran).toEqual(['first', 'third'])
  expect(() => queue.add({ after: '1m' }, 0, { key: 7 })).toThrow('not text')
  expect(() => queue.add({ after: 'soon' }, 0)).toThrow('not a duration')
})

test('a handler that replaces a job by its key, and then runs again, leaves the new job', async () => {
  let tries = 0
  const setup = (agent) => {
    const jobs = agent.jobs('page', (ctx) => agent.room('general').post(ctx.data))
    agent.command('snooze', () => {
      jobs.cancel('alarm')
      jobs.add({ after: '1m' }, 'Wake up', { key: 'alarm' })
      if (++tries === 1) throw new Error('once')
    })
  }
  const { world, bot, ada } = await botWith(setup, quiet)
  await ada.say('@bot snooze')
  await world.advance('2m')
  expect([tries, bot.posts]).toEqual([2, ['Wake up']])
})

test.each([1, 3])('a concurrency of %i is reached and kept', async (concurrency) => {
  const seen = { now: 0, most: 0, done: 0 }
  const work = async (_, agent) => {
    seen.most = Math.max(seen.most, ++seen.now)
    await sleep(agent.clock, 1_000)
    seen.now--
    seen.done++
  }
  const { world, queue } = await queueWith(work, { concurrency })
  for (let n = 0; n < 9; n++) queue.add({ after: '1s' }, n)
  await world.advance(1_500 + 9_000 / concurrency)
  expect(seen).toEqual({ now: 0, most: concurrency, done: 9 })
})

test('jobs that run at once each keep their own state, until they are over', async () => {
  const counts = {}
  const count = async (ctx, agent) => {
    const runs = ctx.state.get('runs') ?? 0
    await sleep(agent.clock, 1_000)
    ctx.state.set('runs', runs + 1)
    counts[ctx.data] = runs + 1
  }
  const { world, bot, queue } = await queueWith(count, { concurrency: 3 })
  queue.add({ every: '40m' }, 'a')
  queue.add({ every: '40m' }, 'b')
  queue.add({ after: '40m' }, 'once')
  const stored = () => bot.database.all("SELECT 1 FROM entries WHERE key = 'runs'").length
  await world.advance('41m')
  expect(stored()).toBe(3)
  await world.advance('80m')
  expect([counts, stored()]).toEqual([{ a: 3, b: 3, once: 1 }, 2])
})

test('a concurrency that is no count is refused', async () => {
  await expect(queueWith(() => {}, { concurrency: 0 })).rejects.toThrow('1 or more')
})

test('the jobs of a renamed queue are warned of, shown, and kept for its return', async () => {
  const ran = []
  let name = 'old'
  let queue
  const { world, bot } = await botWith((agent) => (queue = agent.jobs(name, (ctx) => ran.push(ctx.data))), quiet)
  queue.add({ after: '1m' }, 'kept')
  name = 'new'
  await bot.restart()
  await world.advance('2m')
  expect(said(bot, 'No plugin has this queue')).toHaveLength(1)
  expect(bot.process.wiring.needs.values.get('stalls')).toMatchObject([{ kind: 'schedule', name: 'bot/old' }])
  name = 'old'
  await bot.restart()
  await world.advance('1s')
  expect([ran, bot.process.wiring.needs.watchdog.stalls]).toEqual([['kept'], []])
})

test('each run that is skipped behind an unfinished one is logged and counted, and the stall is shown', async () => {
  const { world, bot } = await botWith((agent) => agent.every('1m', never, { timeout: '1h' }), quiet)
  await world.advance('510s')
  const { counters, watchdog } = bot.process.wiring.needs
  expect([counters.skippedRuns, said(bot, 'skipped a run').length]).toEqual([7, 7])
  expect(watchdog.stalls).toContainEqual(expect.objectContaining({ kind: 'schedule', name: 'bot/every 1m' }))
})
