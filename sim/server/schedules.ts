import { Cron } from 'croner'
import type { Room, Schedule } from './model.ts'
import { notice, publish } from './timeline.ts'
import { Invalid } from './wire.ts'
import { ADMIN, type SwitchWorld } from './world.ts'

/** Switch looks for due runs this often. */
const SWEEP_MS = 10_000
/** Under the longest delay of a timer. */
const LONGEST_WAIT_MS = 2 ** 30

type Timing = Pick<Schedule, 'cron' | 'runAt' | 'timezone'>

function nextByRule(cron: string, timezone: string, after: number): number | undefined {
  try {
    // Croner also knows nicknames and years.
    if (![5, 6].includes(cron.trim().split(/\s+/).length)) throw new Error('Wrong number of fields')
    return new Cron(cron, { timezone }).nextRun(new Date(after))?.getTime()
  } catch (error) {
    throw new Invalid(`'${cron}' is not a cron rule: ${(error as Error).message}`)
  }
}

export function firstRun({ cron, runAt, timezone }: Timing, now: number): number {
  try {
    new Intl.DateTimeFormat('en', { timeZone: timezone })
  } catch {
    throw new Invalid(`Unknown timezone '${timezone}'.`)
  }
  if ((cron === null) === (runAt === null)) throw new Invalid('Give a schedule either a cron rule or a one-off time.')
  const first = cron === null ? runAt : nextByRule(cron, timezone, now)
  if (typeof first !== 'number') throw new Invalid(`'${cron}' never comes round again.`)
  if (first <= now) throw new Invalid('A one-off time has to be in the future.')
  return first
}

/** Waits for the schedule's next run, in place of any earlier wait. */
export function arm(world: SwitchWorld, room: Room, schedule: Schedule): void {
  schedule.disarm?.()
  const { nextRunAt, paused } = schedule
  if (nextRunAt === null || paused) return
  const left = Math.ceil(nextRunAt / SWEEP_MS) * SWEEP_MS - world.clock.now()
  schedule.disarm = world.clock.after(left > 0 ? Math.min(left, LONGEST_WAIT_MS) : SWEEP_MS, () => {
    if (!world.rooms.has(room.id)) return
    if (world.running && nextRunAt <= world.clock.now()) fire(world, room, schedule)
    arm(world, room, schedule)
  })
}

function fire(world: SwitchWorld, room: Room, schedule: Schedule): void {
  const { author, cron, timezone, text } = schedule
  const now = world.clock.now()
  schedule.lastRunAt = now
  schedule.nextRunAt = cron === null ? null : (nextByRule(cron, timezone, now) ?? null)
  const mentions = schedule.agents.filter((agent) => room.members.has(agent)).map(({ name }) => `@${name}`)
  schedule.paused = !room.members.has(author) || mentions.length === 0
  if (schedule.paused) notice(world, room, ADMIN, 'Paused a schedule: its agents are no longer in this room.')
  else publish(world, room, { from: ADMIN, body: [...mentions, text].join(' '), byServer: true, onBehalfOf: author })
}
