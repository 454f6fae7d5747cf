import { Cron } from 'croner'
import { milliseconds } from '../../base/duration.ts'
import { ConfigError, messageOf } from '../../base/errors.ts'
import type { StoredJob, StoredWhen } from '../../store/job-table.ts'

/** Two readings of the server's clock, on one machine or on two, differ by less than this. */
export const CLOCK_ERROR = 5_000

/** The first time after `now` at which a job is due. Intervals keep their beat from `previous`. */
export function nextDue(when: StoredWhen, now: number, previous = now): number | undefined {
  if ('at' in when) return when.at > now ? when.at : undefined
  if ('every' in when) {
    const interval = milliseconds(when.every)
    if (interval < 1) throw new ConfigError('bad_schedule', 'An interval cannot be zero.', 'Write one such as 5m.')
    return previous + (Math.floor(Math.max(0, now - previous) / interval) + 1) * interval
  }
  try {
    return new Cron(when.cron, { timezone: when.timezone }).nextRun(new Date(now))?.getTime()
  } catch (error) {
    const reason = `"${when.cron}"${when.timezone ? ` in ${when.timezone}` : ''} is not a schedule (${messageOf(error)}).`
    throw new ConfigError(
      'bad_schedule',
      reason,
      'Write five fields, as in "0 9 * * 1-5", and a zone such as Europe/Oslo.',
    )
  }
}

/** A job's time, but no later than if it were added now. Only a clock that has since been set back makes it later. */
export function dueAtLatest({ when, after, due }: StoredJob, now: number): number {
  if (after !== undefined) return Math.min(due, now + after)
  return 'at' in when ? due : Math.min(due, nextDue(when, now + CLOCK_ERROR) ?? due)
}
