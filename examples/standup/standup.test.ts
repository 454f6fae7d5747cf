import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'
import standup from './standup.ts'

/** Monday, nine in Oslo: the question has just been asked. */
async function morning() {
  const world = createWorld({ now: '2026-01-05T07:59:50Z' })
  const config = { room: 'team', timezone: 'Europe/Oslo', collectFor: '2m' }
  const bot = await world.start(standup, { rooms: ['team'], config })
  await world.advance('11s')
  expect(bot.posts).toEqual([expect.stringMatching(/^Stand-up: /)])
  return { world, bot, thread: bot.messages[0].id, ada: world.person('ada'), bob: world.person('bob') }
}

test("posts each person's last update from the thread, through a crash", async () => {
  const { world, bot, thread, ada, bob } = await morning()
  await ada.say('Fixed the bild', { thread })
  await ada.say('Fixed the build', { thread })
  await ada.say('Lunch, anyone?')
  bot.crash()
  await bob.say("Wrote docs; it's tests next", { thread })
  await bot.restart()
  await world.advance('2m')
  expect(bot.posts.slice(1)).toEqual(["Stand-up summary:\n- ada: Fixed the build\n- bob: Wrote docs; it's tests next"])
})

test('after downtime it posts the summary that it missed, but not a question', async () => {
  const { world, bot, thread, ada } = await morning()
  await ada.say('Early bird', { thread })
  await bot.stop()
  await world.advance('27h')
  await bot.restart()
  await world.advance('5s')
  expect(bot.posts.slice(1)).toEqual(['Stand-up summary:\n- ada: Early bird'])
})

test('a summary that falls due in an outage comes after it', async () => {
  const { world, bot } = await morning()
  bot.disconnect()
  await world.advance('10m')
  bot.reconnect()
  await world.advance('10m')
  expect(bot.posts.slice(1)).toEqual(['Nobody gave an update.'])
})
