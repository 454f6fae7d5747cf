import { getEventListeners, once } from 'node:events'
import { expect, test } from 'vitest'
import { withDeadline } from './deadline.ts'

test.each([
  ['time', 'stopped after 2 s'],
  ['parent', 'enough'],
  ['work', 'done'],
])('a deadline that %s ends leaves no timer or listener', async (ender, outcome) => {
  const timers = new Set<() => void>()
  const after = (_, callback) => {
    timers.add(callback)
    return () => void timers.delete(callback)
  }
  const parent = new AbortController()
  const options = { clock: { now: () => 0, monotonic: () => 0, after }, signal: parent.signal }
  const result = withDeadline('2s', options, (signal) =>
    ender === 'work' ? 'done' : once(signal, 'abort').then(() => signal.reason.message),
  )
  if (ender === 'time') for (const fire of timers) fire()
  if (ender === 'parent') parent.abort(new Error('enough'))
  expect(await result).toBe(outcome)
  expect([...timers, ...getEventListeners(parent.signal, 'abort')]).toEqual([])
})
