import { expect, it } from 'vitest'
import { dailyHours, isWithinHours, localTime, timeZone } from './local-time.ts'

const MINUTE = 60_000

/** The UTC times, over 24 hours from `from`, at which the range starts or ends. */
function edges(from, zone, start, end) {
  const times = Array.from({ length: 1440 }, (_, minute) => Date.parse(from) + minute * MINUTE)
  const isWithin = (time) => isWithinHours(time, zone, { start, end })
  return times.filter((time) => isWithin(time) !== isWithin(time - 1)).map((time) => localTime(time, 'UTC').time)
}

it('follows the zone', () => {
  expect(edges('2026-11-05T12:00Z', 'Asia/Kolkata', '01:00', '06:00')).toEqual(['19:30', '00:30'])
  expect(localTime(Date.parse('2026-11-05T19:15Z'), 'Asia/Kathmandu')).toEqual({ day: '2026-11-06', time: '01:00' })
})

it('crosses midnight', () => {
  expect(edges('2026-11-05T12:00Z', 'Europe/Berlin', '23:00', '7:00')).toEqual(['22:00', '06:00'])
})

it('is never with equal ends, or when switched off', () => {
  expect(edges('2026-11-05T12:00Z', 'UTC', '03:00', '03:00')).toEqual([])
  expect(isWithinHours(Date.parse('2026-11-05T03:00Z'), 'UTC', { start: '03:00', end: '03:00' })).toBe(false)
  expect(isWithinHours(Date.parse('2026-11-05T03:00Z'), 'UTC', false)).toBe(false)
})

it('starts when the clocks skip past its start', () => {
  expect(edges('2026-03-28T12:00Z', 'Europe/Berlin', '02:30', '06:00')).toEqual(['01:00', '04:00'])
})

it('starts and ends once on the night that an hour is repeated', () => {
  expect(edges('2026-10-31T18:00Z', 'America/Toronto', '01:30', '06:00')).toEqual(['05:30', '11:00'])
  expect(edges('2026-10-31T18:00Z', 'America/Toronto', '23:00', '01:30')).toEqual(['03:00', '05:30'])
})

it('reads config fields', () => {
  expect(dailyHours.parse({ start: '23:00', end: '7:00' })).toEqual({ start: '23:00', end: '07:00' })
  expect([
    dailyHours.safeParse({ start: '24:00', end: '1:00' }).success,
    timeZone.safeParse('Mars/Base').success,
  ]).toEqual([false, false])
})
