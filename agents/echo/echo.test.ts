import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'
import echo from './index.ts'

test.each(['0.9', '0.19', '0.31', '0.32'])('answers a mention, in its thread, on the %s stand-in', async (dialect) => {
  const world = createWorld({ dialect })
  await world.start(echo)
  const ada = world.person('ada')
  expect(await ada.say('just talking')).toEqual([])
  const thread = world.switch.messages('general').at(-1).id
  expect(await ada.say('@echo hello')).toEqual(['You said: hello'])
  expect(await ada.say('@echo in here', { thread })).toEqual(['You said: in here'])
  expect(world.switch.messages('general').at(-1).thread).toBe(thread)
})
