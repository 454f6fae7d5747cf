import { z } from 'zod'

/** A daily range of `HH:MM` times, start included and end excluded. It may cross midnight. `false` is never. */
export type DailyHours = { start: string; end: string } | false

const MINUTE = 60_000
const HOUR = 60 * MINUTE
/** Every zone in use changes its offset on a quarter of an hour. */
const QUARTER = 15 * MINUTE

const zones = new Map<string, { format: Intl.DateTimeFormat; offsets: Map<number, number> }>()

/** What a clock in the zone shows, as if it were a UTC time. Intl is slow, so offsets are remembered. */
function wallTime(time: number, timeZone: string): number {
  const zone = zones.get(timeZone) ?? {
    format: new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }),
    offsets: new Map<number, number>(),
  }
  zones.set(timeZone, zone)
  const quarter = Math.floor(time / QUARTER)
  let offset = zone.offsets.get(quarter)
  if (offset === undefined) {
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(zone.format.format(time)) ?? []
    offset = (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE)
    if (zone.offsets.size > 500) zone.offsets.clear()
    zone.offsets.set(quarter, offset)
  }
  return time + offset
}

/** The date (`2026-01-05`) and time (`09:30`) on a clock in `zone`. */
export function localTime(time: number, zone: string): { day: string; time: string } {
  const stamp = new Date(wallTime(time, zone)).toISOString()
  return { day: stamp.slice(0, 10), time: stamp.slice(11, 16) }
}

const sinceMidnight = (time: string): number => Number(time.slice(0, -3)) * HOUR + Number(time.slice(-2)) * MINUTE

/** When the clocks go back, the repeated hour counts as the moment before it, so the range starts and ends once a day. */
export function isWithinHours(time: number, zone: string, hours: DailyHours): boolean {
  if (!hours) return false
  let latest = wallTime(time, zone)
  for (let edge = time - (time % QUARTER); edge > time - HOUR; edge -= QUARTER) {
    latest = Math.max(latest, wallTime(edge - 1, zone))
  }
  const [now, start, end] = [latest % (24 * HOUR), sinceMidnight(hours.start), sinceMidnight(hours.end)]
  return start <= end ? now >= start && now < end : now >= start || now < end
}

function isZone(zone: string): boolean {
  try {
    return Number.isFinite(wallTime(0, zone))
  } catch {
    return false
  }
}

/** A config field for an IANA time zone. It defaults to the machine's; `timeZone.unwrap()` has no default. */
export const timeZone = z
  .string()
  .max(64)
  .refine(isZone, 'expected an IANA time zone, such as Asia/Kolkata')
  .default(() => new Intl.DateTimeFormat().resolvedOptions().timeZone ?? 'UTC')

const timeOfDay = z
  .string()
  .regex(/^(?:[01]?\d|2[0-3]):[0-5]\d$/, 'expected a time of day, such as "01:00"')
  .overwrite((time) => time.padStart(5, '0'))

/** A config field for `DailyHours`, such as quiet hours. */
export const dailyHours = z.union([z.literal(false), z.strictObject({ start: timeOfDay, end: timeOfDay })], {
  error: 'expected false, or a range such as { start: "01:00", end: "06:00" }',
})
