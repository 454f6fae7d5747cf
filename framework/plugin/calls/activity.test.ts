import { describe, expect, test, vi } from 'vitest'
import { SwitchClient } from '../../switch/client.ts'
import { never } from '../../test-support/bot.ts'
import { conversation } from '../../test-support/conversation.ts'

const CARDS = { dialect: '0.32', bridge: true }
const onMention =
  (handler, options = {}) =>
  (agent) =>
    agent.on('mention', handler, options)
const cardsOf = (world) =>
  world.switch
    .activity('general')
    .map(({ status, lines }) => [status, ...lines.map((line) => `${line.title}: ${line.status}`)])
const search = (ctx) => ctx.room.working(() => ctx.sleep('1m'), { label: 'Searching' })

function spyOnTyping() {
  const spy = vi.spyOn(SwitchClient.prototype, 'typing')
  spy.mockClear()
  return () => spy.mock.calls.map(([, isTyping]) => isTyping)
}

describe.each(['0.31', '0.32'])('on %s', (dialect) => {
  test('an event has one card, with a line for each label, and nobody types', async () => {
    const typed = spyOnTyping()
    const { world, ada, posts } = await conversation(
      onMention(async (ctx) => {
        const answer = await ctx.room.working(() => 42)
        await ctx.room.working(() => Promise.reject(new Error('no')), { label: 'Asking @channel' }).catch(() => {})
        await search(ctx)
        await ctx.reply(`${answer}`)
      }),
      { ...CARDS, dialect },
    )
    const thread = ada.type('hello')
    const message = ada.type('@bot go', thread)
    await world.advance('2s')
    expect(cardsOf(world)).toEqual([['running', 'Asking @\u200bchannel: failed', 'Searching: in-progress']])
    await world.advance('1m')
    expect(cardsOf(world)).toEqual([['completed', 'Asking @\u200bchannel: failed', 'Searching: completed']])
    expect(world.switch.activity('general')[0]).toMatchObject({ thread, message })
    expect(posts().map(({ body }) => body)).toEqual(['42'])
    expect(typed()).toEqual([])
  })
})

test.each([
  ['0.9', true],
  ['0.19', true],
  ['0.32', false],
])('on %s, with a chat app %s, it types until the work ends', async (dialect, bridge) => {
  const typed = spyOnTyping()
  const { world, ada } = await conversation(onMention(search), { dialect, bridge })
  await ada.say('@bot go')
  expect(typed()).toEqual([true])
  await world.advance('2m')
  expect(typed().at(-1)).toBe(false)
  expect(cardsOf(world)).toEqual([])
})

test('a card that Switch refuses is logged once, and typing takes its place', async () => {
  const typed = spyOnTyping()
  const { world, ada, warnings } = await conversation(onMention(search), CARDS)
  world.switch.inject('proxy', { path: '/activity', status: 413, rate: 1 })
  await ada.say('@bot go')
  await ada.say('@bot again')
  expect(typed()).toEqual([true, true])
  expect(warnings().filter((line) => line.includes('activity card'))).toHaveLength(1)
})

test('a cancelled event is interrupted, although its work never ends', async () => {
  const hang = (ctx) => ctx.room.working(never, { label: 'é'.repeat(600) })
  const { world, ada } = await conversation(onMention(hang, { cancelOn: 'stop' }), CARDS)
  await ada.say('@bot go')
  await ada.say('!interrupt @bot')
  expect(cardsOf(world)).toEqual([['interrupted', `${'é'.repeat(500)}: failed`]])
})

test('the tries share a card, which ends as an error with the last', async () => {
  const fail = (ctx) => ctx.room.working(() => Promise.reject(new Error('no')), { label: 'Trying' })
  const { world, ada } = await conversation(onMention(fail, { retry: { attempts: 2, backoff: '5s' } }), CARDS)
  await ada.say('@bot go')
  expect(cardsOf(world)).toEqual([['running', 'Trying: failed']])
  await world.advance('30s')
  expect(cardsOf(world)).toEqual([['error', 'Trying: failed', 'Trying: failed']])
})

test('after a crash the card goes on, and ends even if the later run shows nothing', async () => {
  const { world, ada, redeploy } = await conversation(onMention(search), CARDS)
  await ada.say('@bot go')
  await redeploy(onMention((ctx) => ctx.sleep('1m')))
  expect(cardsOf(world)).toEqual([['running', 'Searching: failed']])
  await world.advance('1m')
  expect(cardsOf(world)).toEqual([['completed', 'Searching: failed']])
})

test('an end that Switch missed is reported after the next start', async () => {
  const { world, ada, redeploy } = await conversation(onMention(search, { cancelOn: 'stop' }), CARDS)
  await ada.say('@bot go')
  const mend = world.switch.inject('500', { path: '/activity', rate: 1 })
  await ada.say('@bot stop')
  expect(cardsOf(world)).toEqual([['running', 'Searching: in-progress']])
  mend()
  await redeploy()
  expect(cardsOf(world)).toEqual([['interrupted', 'Searching: failed']])
})
