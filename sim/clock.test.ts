import fc from 'fast-check'
import { expect, test } from 'vitest'
import { sleep } from '../framework/base/clock.ts'
import { VirtualClock } from './clock.ts'
import { seededRandom } from './random.ts'

test('timers fire by time, then in the order they were set, unless cancelled', async () => {
  const timers = fc.array(fc.record({ ms: fc.nat(20), cancelled: fc.boolean() }), { maxLength: 60, size: 'max' })
  await fc.assert(
    fc.asyncProperty(timers, async (planned) => {
      const clock = new VirtualClock(0)
      const fired: number[][] = []
      for (const [index, { ms, cancelled }] of planned.entries()) {
        const cancel = clock.after(ms, () => fired.push([clock.now(), index]))
        if (cancelled) cancel()
      }
      await clock.advance(15)
      const due = planned.flatMap(({ ms, cancelled }, index) => (cancelled || ms > 15 ? [] : [[ms, index] as const]))
      expect([fired, clock.now()]).toEqual([due.sort(([a], [b]) => a - b), 15])
    }),
  )
})

test('a long chain of promises ends before the next timer fires', async () => {
  const clock = new VirtualClock()
  const order: string[] = []
  clock.after(1, async () => {
    for (let count = 0; count < 1000; count++) await null
    order.push('chain')
  })
  clock.after(1, () => order.push('timer'))
  await clock.advance(1)
  expect(order).toEqual(['chain', 'timer'])
})

test('run stops where the promise settles, and says why when it cannot', async () => {
  const clock = new VirtualClock(0)
  await expect(clock.run(new Promise(() => {}))).rejects.toThrow('no timer left')
  const long = sleep(clock, 7_200_000)
  expect([await clock.run(sleep(clock, 500).then(() => 'done')), clock.now()]).toEqual(['done', 500])
  await expect(clock.run(long)).rejects.toThrow('still pending after 1h')
})

test('seeded numbers repeat, differ by seed and spread evenly', () => {
  const draw = (seed: number) => Array.from({ length: 10_000 }, seededRandom(seed))
  expect(draw(1)).toEqual(draw(1))
  expect(draw(1)[0]).not.toBe(draw(2)[0])
  for (let tenth = 0; tenth < 10; tenth++) {
    expect(draw(3).filter((value) => Math.floor(value * 10) === tenth).length).toBeGreaterThan(900)
  }
})
