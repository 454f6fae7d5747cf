import assert from 'node:assert/strict'
import { definePlugin } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'

async function start(setup, dialect) {
  const world = createWorld({ dialect })
  const bot = await world.start(definePlugin({ name: 'bot', setup }))
  return { world, bot, ada: world.person('Ada') }
}

test('what `say` gives equals its texts, and has ids and threads', async () => {
  const { world, bot, ada } = await start((agent) => agent.on('mention', (ctx) => ctx.reply(`re ${ctx.request}`)))
  const first = await ada.say('@bot one')
  assert.deepEqual(first, ['re one'])
  expect(first).toStrictEqual(['re one'])
  const second = await ada.say('@bot two', { thread: first.id })
  const third = await ada.say('three', { thread: second.id })
  expect([first.thread, second.thread, third.thread]).toEqual([first.id, first.id, first.id])
  expect(second.replies).toEqual([
    { id: expect.any(String), room: 'general', thread: first.id, from: 'bot', text: 're two', files: [] },
  ])
  expect(bot.messages).toEqual([...first.replies, ...second.replies])
  expect(world.messages({ thread: third.id }).map(({ text }) => text)).toEqual([
    '@bot one',
    '@bot two',
    're two',
    'three',
  ])
})

test.each(['0.9', '0.32'])("a posted file's contents can be read on %s", async (dialect) => {
  const report = (ctx) => ctx.reply('Here', { files: [{ name: 'a.csv', type: 'text/csv', data: 'é,1' }] })
  const { ada } = await start((agent) => agent.command('report', report), dialect)
  const { replies } = await ada.say('@bot report')
  expect(replies.flatMap(({ files }) => files)).toEqual([
    { name: 'a.csv', type: 'text/csv', data: Buffer.from('é,1'), text: 'é,1' },
  ])
})

test("Ada has the manual's id, and is the stand-in's Ada", async () => {
  const { world, ada } = await start((agent) =>
    agent.command('go', { allow: ['@ada:stand-in'] }, (ctx) => ctx.reply('ok')),
  )
  expect(await ada.say('@bot go')).toEqual(['ok'])
  expect([ada.id, world.switch.person('ada').id]).toEqual(['@ada:stand-in', '@ada:stand-in'])
})

test('an approval in words is answered in its thread', async () => {
  const { world, ada } = await start((agent) =>
    agent.command('drop', async (ctx) => ctx.reply(`Heard ${(await ctx.ask('Drop it? Say yes or no.')).request}`)),
  )
  await expect(ada.approve()).rejects.toThrow('No agent has asked for an approval in general')
  const [question] = (await ada.say('@bot drop')).replies
  await expect(ada.deny('Wipe')).rejects.toThrow('of "Wipe"')
  expect(await ada.deny(/drop/i)).toEqual(['Heard no'])
  expect(world.messages({ thread: question.id })[1]).toMatchObject({ from: 'Ada', text: 'no' })
})
