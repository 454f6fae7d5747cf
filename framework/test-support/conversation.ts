import { TestWorld } from '../../sim/testing/world.ts'

/** An agent whose code can be swapped, and people whose messages have ids and threads. */
export async function conversation(setup, { dialect = '0.19', bridge = false, ...options } = {}) {
  const world = new TestWorld({ dialect })
  if (bridge) world.switch.addBridge('chat')
  const code = { setup }
  const bot = await world.start({ name: 'bot', setup: (agent) => code.setup(agent) }, options)
  const posts = () =>
    world.switch.messages('general').filter(({ senderName, byServer }) => senderName === 'bot' && !byServer)
  const person = (name) => {
    const speaker = world.switch.person(name)
    const type = (text, thread = undefined) => speaker.say('general', text, { thread })
    async function say(text, thread = undefined) {
      const before = posts().length
      type(text, thread)
      await world.advance('1s')
      return posts()
        .slice(before)
        .map(({ body }) => body)
    }
    return { id: speaker.id, type, say, press: speaker.press }
  }
  async function redeploy(newer = code.setup) {
    bot.crash()
    code.setup = newer
    await bot.restart()
    await world.advance('1s')
  }
  const idOf = (text) => posts().findLast(({ body }) => body.includes(text)).id
  const warnings = () => bot.logs.filter(({ level }) => level === 'warn').map(({ msg }) => msg)
  return { world, bot, ada: person('ada'), person, posts, idOf, redeploy, warnings }
}
