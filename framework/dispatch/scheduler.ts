import { Cron } from 'croner'
import type { Job, Jobs, When } from '../api/agent.ts'
import type { Lease } from '../api/lease.ts'
import { milliseconds } from '../base/duration.ts'
import { ConfigError, messageOf } from '../base/errors.ts'
import { newId } from '../base/ids.ts'
import type { Needs } from '../core/needs.ts'
import type { Entry } from '../store/entry.ts'
import type { Inbox } from '../store/inbox-table.ts'
import { StoredValues } from '../store/store.ts'
import { Attempt } from './attempt.ts'

type StoredWhen = Exclude<When, { at: unknown }> | { at: number }

interface StoredJob extends Job<unknown> {
  /** The schedule that it belongs to. */
  name: string
  when: StoredWhen
  /** The number of its last run's event. */
  lastRun?: number
}

interface Schedule {
  missed: 'once' | 'skip'
  lease?: Lease
  /** Set for `every` and `cron`, which have just the one job. */
  when?: StoredWhen
}

/** A run this late was missed. It is also the longest wait, so that a jump of the clock is noticed. */
const LATE = 60_000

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

/** Turns due jobs into events, so that scheduled work has the same guarantees as any handler. */
export class Scheduler {
  readonly #schedules = new Map<string, Schedule>()
  readonly #stored: StoredValues
  readonly #jobs: Map<string, StoredJob>
  #cancelTimer: (() => void) | undefined
  #isRunning = false

  constructor(
    private readonly needs: Needs<'clock' | 'database' | 'fail' | 'random' | 'signal' | 'startedAt'>,
    private readonly inbox: Inbox,
    private readonly dispatch: (entries: Entry[]) => void,
  ) {
    this.#stored = new StoredValues(needs.database, 'jobs')
    this.#jobs = new Map(this.#stored.entries<StoredJob>())
  }

  has(name: string): boolean {
    return this.#schedules.has(name)
  }

  define<Data>(name: string, schedule: Schedule): Jobs<Data> {
    if (this.has(name)) throw new ConfigError('bad_schedule', `Two schedules are named ${name}.`, 'Rename one.')
    if (schedule.when) nextDue(schedule.when, this.needs.clock.now())
    this.#schedules.set(name, schedule)
    const shown = ({ id, when, due, data }: StoredJob): Job<Data> => ({ id, when, due, data: data as Data })
    return {
      add: (when, data) => {
        const add = (): Job<Data> => shown(this.#add(name, 'at' in when ? { at: Number(when.at) } : when, data))
        return Attempt.current(this.needs)?.once(add) ?? add()
      },
      list: () =>
        [...this.#jobs.values()]
          .filter((job) => job.name === name)
          .map(shown)
          .sort((a, b) => a.due - b.due),
      cancel: (id) => this.#jobs.get(id)?.name === name && this.#remove(id),
    }
  }

  start(): void {
    for (const [name, { when }] of this.#schedules) {
      if (when && JSON.stringify(this.#jobs.get(name)?.when) !== JSON.stringify(when))
        this.#add(name, when, undefined, name)
    }
    // A schedule that the code no longer has is forgotten. Jobs that were added wait for their handler to return.
    for (const { id, name } of this.#jobs.values()) if (id === name && !this.has(name)) this.#remove(id)
    this.#isRunning = true
    this.#tick()
  }

  stop(): void {
    this.#isRunning = false
    this.#cancelTimer?.()
  }

  #add(name: string, when: StoredWhen, data: unknown, id?: string): StoredJob {
    const now = this.needs.clock.now()
    const due = 'at' in when ? when.at : nextDue(when, now)
    if (due === undefined || Number.isNaN(due)) {
      throw new ConfigError('bad_schedule', `The schedule ${name} would never be due.`, 'Check its date or expression.')
    }
    const job = { id: id ?? newId('job', now, this.needs.random), name, when, due, data }
    this.#save(job)
    this.#wakeIn(0)
    return job
  }

  #tick(): void {
    const now = this.needs.clock.now()
    const active = (): StoredJob[] =>
      [...this.#jobs.values()].filter(({ name }) => this.has(name)).sort((a, b) => a.due - b.due)
    const due = active().filter((job) => job.due <= now)
    if (due.length > 0) this.dispatch(this.needs.database.transaction(() => due.flatMap((job) => this.#fire(job, now))))
    const [next] = active()
    if (next) this.#wakeIn(Math.min(LATE, Math.max(1, next.due - now)))
  }

  #fire(job: StoredJob, now: number): Entry[] {
    const { name, due, data } = job
    const { missed, lease } = this.#schedules.get(name) as Schedule
    const isBusy = job.lastRun !== undefined && this.inbox.find(job.lastRun)?.status === 'pending'
    const wasMissed = due < this.needs.startedAt || now - due > LATE
    const runs = !isBusy && !(wasMissed && missed === 'skip') && (lease?.held ?? true)
    const event = { kind: 'schedule', name, due, data } as const
    const added = this.inbox.add(runs ? [{ id: `${job.id}@${due}`, lane: name, at: now, event }] : [])
    const next = nextDue(job.when, now, due)
    if (next === undefined) this.#remove(job.id)
    else this.#save({ ...job, due: next, lastRun: added[0]?.seq ?? job.lastRun })
    return added
  }

  #wakeIn(delay: number): void {
    if (!this.#isRunning) return
    this.#cancelTimer?.()
    this.#cancelTimer = this.needs.clock.after(delay, () => {
      try {
        this.#tick()
      } catch (error) {
        this.needs.fail(error)
      }
    })
  }

  #save(job: StoredJob): void {
    this.#stored.set(job.id, job)
    this.#jobs.set(job.id, job)
  }

  #remove(id: string): boolean {
    this.#stored.delete(id)
    return this.#jobs.delete(id)
  }
}
