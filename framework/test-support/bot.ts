import { createWorld } from 'switch-agents/testing'

/** A world with one agent, `bot`, that runs `setup`, and a person to talk to it. */
export async function botWith(setup, { dialect = '0.19', now = undefined, unreleased = false, ...options } = {}) {
  const world = createWorld({ dialect, now, unreleased })
  const bot = await world.start({ name: 'bot', setup }, options)
  return { world, bot, ada: world.person('ada') }
}

export { DIALECTS } from '../../sim/server/index.ts'
export const never = () => new Promise(() => {})
export const said = (bot, text) => bot.logs.filter(({ msg }) => msg.includes(text))
