import fc from 'fast-check'
import { definePlugin, sleep } from 'switch-agents'
import { expect } from 'vitest'
import { StoredValues } from '../../../framework/store/store.ts'
import { TestWorld } from '../../testing/world.ts'
import { faultRuns, LONGEST_DELAY, ROOMS } from './plans.ts'

const CURSED = 'cursed'
const LINE = /^\s*[A-Z]+\/\d+\s+\{/

const plugin = definePlugin({
  name: 'bot',
  setup(agent) {
    agent.on('message', (ctx) => ctx.state.set('count', (ctx.state.get('count') ?? 0) + 1))
    agent.on('mention', async (ctx) => {
      await ctx.reply(`${ctx.request} too`)
      await sleep(agent.clock, 10)
      // Always the same body, which history cannot tell from the last one by its text.
      await ctx.reply('done')
    })
  },
})

/** Drives the real runtime through one seeded run of faults and crashes, then checks the promises. */
export async function checkFaultRun({ dialect, seed, steps, curse, endsRevoked }) {
  const world = new TestWorld({ dialect, seed })
  const server = world.switch
  const bot = await world.start(plugin, { rooms: ROOMS })
  const ada = server.person('ada')
  const said = Object.fromEntries(ROOMS.map((name) => [name, []]))
  const disarm = []
  const liftCurse = server.inject(curse.fault, { ...curse, rate: 1, containing: CURSED })
  const say = (name, mention, inThread, words = 'number') => {
    if (!said[name]) return
    const text = LINE.test(words) && !mention ? words : `${words} ${said[name].length}`
    const thread = inThread ? said[name].at(-1)?.id : undefined
    said[name].push({ text, mention, id: ada.say(name, mention ? `@bot ${text}` : text, { thread }) })
  }
  const has = (...kinds) => steps.some(({ kind }) => kinds.includes(kind))
  const postsIn = (name) =>
    server
      .messages(name)
      .filter(({ senderName, byServer }) => senderName === 'bot' && !byServer)
      .map(({ body }) => body)
  const isIdle = () => {
    const { directory, outbox } = bot.process.wiring
    if (!bot.process.wiring.needs.connection.online || outbox.waiting > 0) return false
    const countIn = (name) => new StoredValues(bot.database, `state:bot:${directory.find(name)}`).get('count') ?? 0
    return Object.entries(said).every(([name, { length }]) => {
      const left = length - countIn(name)
      return left <= 0 || left <= bot.held().filter(({ room }) => room === name).length
    })
  }
  const untilIdle = async () => {
    const seconds = 300 + 60 * steps.filter(({ kind }) => kind === 'say-cursed').length
    for (let waited = 0; waited < seconds && !isIdle(); waited += 2) {
      // A start that meets only a proxy's pages ends, naming SWITCH_URL. A supervisor then starts it again.
      if (has('proxy') && ['not_switch', 'unexpected_answer'].includes(bot.failure?.code)) {
        bot.crash()
        await bot.launch()
      }
      await world.advance('2s')
    }
  }
  const during = async (begin, ms, end) => {
    await begin()
    await world.advance(ms)
    say('a', true, false)
    await end()
  }
  const act = {
    say: (it) => say(it.room, it.mention, it.inThread),
    burst: (it) => Array.from({ length: it.count }, (_, index) => say(it.room, index % 7 === 0, false)),
    wait: (it) => world.advance(it.ms),
    crash: (it) =>
      during(
        () => world.advance(it.afterMs).then(() => bot.crash()),
        it.downFor,
        () => bot.launch(),
      ),
    stop: () =>
      during(
        () => bot.process && world.clock.run(bot.process.stop()).then(() => bot.crash()),
        0,
        () => bot.launch(),
      ),
    outage: (it) =>
      during(
        () => server.down(),
        it.ms,
        () => server.up(),
      ),
    partition: (it) =>
      during(
        () => bot.disconnect(),
        it.ms,
        () => bot.reconnect(),
      ),
    incident: (it) => disarm.push(server.inject(it.fault)),
    fault: ({ fault, kind, ...options }) => disarm.push(server.inject(fault, { ...options, delay: LONGEST_DELAY })),
    proxy: ({ kind, ...options }) => disarm.push(server.inject('proxy', options)),
    'say-proxied': ({ room, inThread, ...options }) => {
      disarm.push(server.inject('proxy', { ...options, containing: 'proxied' }))
      say(room, true, inThread, 'proxied')
    },
    'say-cursed': (it) => say(it.room, true, it.inThread, CURSED),
    imitate: (it) => say(it.room, it.mention, false, it.text),
    'step-clock': (it) => bot.stepClock(Math.round(it.ms / it.divisor)),
    'delete-room': () => said.doomed && delete said.doomed && server.deleteRoom('doomed'),
  }
  try {
    for (const it of steps) await act[it.kind](it)
    await world.advance('5s')
    for (const stop of disarm) stop()
    // The curse is still on. A room that is blocked leaves this last mention unanswered.
    await untilIdle()
    for (const name of Object.keys(said)) say(name, true, false, 'last')
    await untilIdle()
    expect(bot.failure).toBeUndefined()
    for (const [name, messages] of Object.entries(said))
      expect(postsIn(name), `posts in ${name}, which is blocked`).toContain(`${messages.at(-1).text} too`)

    const heldPosts = bot.heldPosts().filter(({ room }) => said[room])
    const logged = bot.logs.filter(({ msg }) => msg.startsWith('a post was not sent'))
    expect(logged.length, 'held posts in the log').toBeGreaterThanOrEqual(heldPosts.length)
    // Only a post that has failed again and again may be given up.
    const isRough = has('proxy', 'say-proxied') || steps.some(({ fault }) => /^(drop|500)/.test(fault))
    if (!isRough) expect(heldPosts.filter(({ text }) => !text.includes(CURSED))).toEqual([])
    // An event is held only for such a post, or because three crashes found it alone in flight.
    const crashes = steps.filter(({ kind }) => kind === 'crash').length
    const isBlamed = ({ note }) => crashes >= 3 && note.startsWith('The process died 3 times')
    const unexplained = bot.held().filter((it) => said[it.room] && !isBlamed(it)).length - heldPosts.length
    expect(unexplained, 'held events').toBeLessThanOrEqual(0)

    // What is held is not lost: once it is replayed, every message has had its answers once.
    liftCurse()
    if (heldPosts.length + bot.held().length > 0) await bot.replay().then(untilIdle)
    // Long enough for a doubled post or event to show.
    await world.advance('15s')

    expect(bot.failure).toBeUndefined()
    // Rooms this small are within history's reach, so a gap would be a false alarm.
    expect(bot.logs.filter(({ msg }) => msg.startsWith('gap'))).toEqual([])
    for (const [name, messages] of Object.entries(said)) {
      const posts = postsIn(name)
      const expected = messages.filter(({ mention }) => mention).flatMap(({ text }) => [`${text} too`, 'done'])
      expect(
        posts.filter((body) => LINE.test(body)),
        `lines in ${name}`,
      ).toEqual([])
      expect(posts.map((body) => body.replace('\u200b', '')).sort(), `posts in ${name}`).toEqual(expected.sort())
      expect(bot.state(name).count ?? 0, `counter in ${name}`).toBe(messages.length)
    }
    if (!endsRevoked) return
    server.revokeKey('bot')
    for (let waited = 0; waited < 120 && !bot.failure; waited += 5) await world.advance('5s')
    expect(bot.failure).toMatchObject({ code: 'unauthorized' })
  } catch (error) {
    if (process.env.FAULT_LOGS) console.log(bot.logs.map((line) => JSON.stringify(line)).join('\n'))
    throw error
  } finally {
    bot.crash()
    await world.close()
  }
}

/** FAULT_SEED replays the seed that a failure prints. */
export function checkFaultRuns(dialect, numRuns, options = {}) {
  const seed = Number(process.env.FAULT_SEED ?? 1)
  return fc.assert(fc.asyncProperty(faultRuns(dialect), checkFaultRun), {
    numRuns,
    seed,
    includeErrorInReport: true,
    ...options,
  })
}
