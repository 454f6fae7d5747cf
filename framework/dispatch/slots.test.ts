import { setImmediate as settle } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Slots } from './slots.ts'

function slotsFor(limit) {
  const slots = new Slots(limit)
  const started = []
  const running = []
  const take = (name, isUrgent = false) =>
    slots.take((free) => {
      started.push(name)
      running.push(free)
    }, isUrgent)
  return { slots, started, running, take }
}

test('fills every slot and no more, in the order of asking', async () => {
  const steps = fc.array(fc.oneof(fc.constant('take'), fc.nat()), { maxLength: 60, size: 'max' })
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 1, max: 5 }), steps, async (limit, steps) => {
      const { started, running, take } = slotsFor(limit)
      let [taken, freed] = [0, 0]
      for (const step of steps) {
        if (step === 'take') take(taken++)
        else if (running.length > 0) {
          running.splice(step % running.length, 1)[0]()
          freed++
        }
        await settle()
        expect(running).toHaveLength(Math.min(limit, taken - freed))
      }
      expect(started).toEqual(started.map((_, index) => index))
    }),
  )
})

test('lets the urgent go first, and the rest when there are more slots', async () => {
  const { slots, started, running, take } = slotsFor(1)
  take('first')
  take('ordinary')
  take('urgent', true)
  running[0]()
  await settle()
  expect(started).toEqual(['first', 'urgent'])
  slots.resize(2)
  await settle()
  expect(started).toEqual(['first', 'urgent', 'ordinary'])
})
