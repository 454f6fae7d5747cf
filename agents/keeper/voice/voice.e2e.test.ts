import { setTimeout as realSleep } from 'node:timers/promises'
import { PROGRAMS } from 'switch-agents/brain'
import { expect, onTestFinished, test, vi } from 'vitest'
import { folderWith } from '../../../framework/brain/test-support/site.ts'
import { environmentFor, HOMES, startModel } from '../../../sim/test-support/model/index.ts'
import { denOf } from './test-support/den.ts'

test('Hermit remembers across three real programs, and words that come back late are not posted', async () => {
  let late: { hungUp: AbortSignal; answer(words: string): void } | undefined
  const model = await startModel(({ api, prompt }, hungUp) => {
    if (prompt.includes('Write the goodbye')) return `Goodbye through ${api}.`
    if (prompt.includes('You have just arrived')) return `Hello through ${api}.`
    if (!prompt.includes('take your time')) return `Noted through ${api}.`
    return new Promise((answer) => {
      late = { hungUp, answer }
    })
  })
  const home = folderWith(HOMES)
  const env = PROGRAMS.flatMap((program) => Object.entries(environmentFor(program, model, home)))
  for (const [name, value] of env) vi.stubEnv(name, value)
  onTestFinished(() => model.close().finally(() => vi.unstubAllEnvs()))

  const { world, say, handOn } = await denOf({
    north: { brain: 'claude-code' },
    east: { brain: 'codex' },
    west: { brain: 'opencode' },
  })
  const until = async (condition: () => unknown) => {
    while (!condition() && world.warnings.length === 0) await Promise.all([world.advance(100), realSleep(100)])
    expect(world.warnings).toEqual([])
  }
  const untilSaid = (words: string) => until(() => world.denMessages().includes(words))

  await world.bring('north')
  await untilSaid('Hello through messages.')
  await say('@soul my cat is called Biscuit')
  await untilSaid('Noted through messages.')
  await handOn('north', 'east')
  await untilSaid('Hello through responses.')
  await say('@soul take your time')
  await until(() => late)
  await handOn('east', 'west')
  await until(() => late?.hungUp.aborted)
  late?.answer('Too late.')
  await untilSaid('Hello through chat.')

  const third = model.requests.find(({ api }) => api === 'chat')
  expect(third?.prompt).toContain('{"host":"north","from":"Ada","text":"my cat is called Biscuit"}')
  expect(third?.raw).toMatch(/You are Hermit.*House rules of the den/)
  expect(third?.tools).toEqual([])
  expect(world.denMessages()).toEqual([
    'Hello through messages.',
    'Noted through messages.',
    'Goodbye through messages.',
    'Hello through responses.',
    'Goodbye through responses.',
    'Hello through chat.',
  ])
  await world.friend('west').stop()
})
