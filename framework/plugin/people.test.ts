import { defusePings, isPerson, z } from 'switch-agents'
import { describe, expect, test } from 'vitest'
import { botWith, DIALECTS } from '../test-support/bot.ts'

const ZWSP = '\u200b'
const long = Array.from({ length: 7_000 }, (_, index) => `word${`${index}`.padStart(5, '0')} `).join('')

test('a long reply comes in parts that Mattermost takes, or of the size that is asked for', async () => {
  for (const [messageLength, count] of [
    [undefined, 5],
    [4_000, 18],
  ]) {
    const { ada, world, bot } = await botWith((agent) => agent.on('mention', (ctx) => ctx.reply(long)), {
      messageLength,
    })
    await ada.say('@bot go')
    await world.advance('1s')
    expect(bot.posts.join('') === long).toBe(true)
    expect(bot.posts.length).toBe(count)
    expect(Math.max(...bot.posts.map(({ length }) => length))).toBeLessThanOrEqual(messageLength ?? 16_383)
  }
  await expect(botWith(() => {}, { messageLength: 20 })).rejects.toThrow('from 500 to 60000')
})

test("a re-run whose text has fewer parts does not take a later post for one of the first run's parts", async () => {
  let runs = 0
  const { ada, world, bot } = await botWith((agent) =>
    agent.on('mention', async (ctx) => {
      await ctx.reply(++runs === 1 ? long : 'short')
      if (runs === 1) await new Promise(() => {})
      await ctx.reply('the end')
    }),
  )
  await ada.say('@bot go')
  bot.crash()
  await bot.restart()
  await world.advance('1s')
  expect(bot.posts.slice(5)).toEqual(['the end'])
})

describe('words that ping a whole room', () => {
  const args = z.object({ text: z.string() })
  const setup = (agent) => {
    agent.command('say', { args }, (ctx) => ctx.reply(ctx.args.text))
    agent.command('shout', { args }, (ctx) => agent.room('general').post(ctx.args.text.toUpperCase()))
    agent.command('alarm', { args }, (ctx) => ctx.reply(`@here ${ctx.args.text}`))
    agent.command('page', { args }, (ctx) => ctx.reply(ctx.args.text, { mention: 'channel' }))
    agent.command('ask', async (ctx) => ctx.reply((await ctx.ask('What?')).text))
  }

  test('are defused when they are repeated, and not when the plugin writes them', async () => {
    const { ada } = await botWith(setup)
    expect(await ada.say('@bot say wake up @channel @all @here')).toEqual([
      `wake up @${ZWSP}channel @${ZWSP}all @${ZWSP}here`,
    ])
    expect(await ada.say('@bot shout @all')).toEqual([`@${ZWSP}ALL`])
    expect(await ada.say('@bot alarm fire @all')).toEqual([`@here fire @${ZWSP}all`])
    expect(await ada.say('@bot page @channel')).toEqual([`@channel @${ZWSP}channel`])
    await ada.say('@bot ask')
    expect(await ada.say('hey @everyone')).toEqual([`hey @${ZWSP}everyone`])
  })

  test('are not made by splitting, nor by a name', async () => {
    const echo = (agent) => agent.on('mention', (ctx) => ctx.reply(ctx.request, { mention: ctx.sender.name }))
    const { world, ada } = await botWith(echo, { messageLength: 500 })
    for (let length = 485; length < 500; length++) {
      await ada.say(`@bot ${'x'.repeat(length)}@channel`)
      await ada.say(`@bot ${'-'.repeat(length)}@all${'y'.repeat(50)}`)
    }
    await world.person('channel').say('@bot hi')
    const posts = world.switch.messages('general').filter(({ senderName }) => senderName === 'bot')
    expect(posts.length).toBeGreaterThan(50)
    expect(posts.filter(({ pingsRoom, body }) => pingsRoom || body.length > 500)).toEqual([])
  })

  test.each([
    ['@Channel.', `@${ZWSP}Channel.`],
    ['**@all**', `**@${ZWSP}all**`],
    ['hi.@all_', `hi.@${ZWSP}all_`],
    ['x@everyoneelse', `x@${ZWSP}everyoneelse`],
    ['<!channel> <!here|here>', `<!${ZWSP}channel> <!${ZWSP}here|here>`],
    ['&#64;all @&#97;ll', `&#64;${ZWSP}all @${ZWSP}&#97;ll`],
    ['@room', `@${ZWSP}room`],
    ['@allison ada@all.org @channels <!doctype', '@allison ada@all.org @channels <!doctype'],
  ])('defusePings: %s', (text, defused) => {
    expect(defusePings(text)).toBe(defused)
    expect(defusePings(defused)).toBe(defused)
  })
})

const BRIDGE = 'ca3e109e-32b7-4d2f-a60d-201bd960dd2b'

test.each([
  ['@switch-admin:localhost', false],
  ['@switch-resource-manager:localhost', false],
  ['@switch-bridge-mattermost-mattermost-1deb430c:localhost', false],
  [`@switch-mattermost-${BRIDGE}-switch-admin:localhost`, false],
  [`@switch-mattermost-${BRIDGE}-ada:localhost`, true],
  [`@switch-mattermost-${BRIDGE}-bridge-switch-admin:localhost`, true],
  [`@switch-member-${BRIDGE}:localhost`, true],
  ['@switch-user-1deb430c:localhost', true],
])('%s is a person: %s', (id, expected) => expect(isPerson({ id, name: id, isAgent: false })).toBe(expected))

test.each(DIALECTS)('a mention with two files is one mention when history gives it back, on %s', async (dialect) => {
  const seen = []
  const { world, bot, ada } = await botWith(
    (agent) =>
      agent.on('message', async (ctx) => {
        if (!isPerson(ctx.sender)) return
        const inHistory = (await ctx.room.history()).find(({ id }) => id === ctx.id).attachments.length
        seen.push([ctx.text, ctx.mentioned, ctx.recovered, ctx.attachments.map(({ name }) => name), inHistory])
      }),
    { dialect },
  )
  const file = (name) => ({ name, data: name })
  world.switch.inject('burst-loss', { rate: 1, times: 2 })
  await ada.say('@bot two files', { files: [file('a.txt'), file('b é.png')] })
  await world.advance('10s')
  await ada.say('', { files: [file('c.txt')] })
  await world.advance('3m')
  await bot.restart()
  await world.advance('1m')
  expect(seen).toEqual([
    ['@bot two files', true, true, ['a.txt', 'b é.png'], 2],
    ['c.txt', false, true, ['c.txt'], 1],
  ])
})
