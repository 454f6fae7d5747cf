import type { Job, Jobs } from '../../api/agent.ts'
import { milliseconds } from '../../base/duration.ts'
import { ConfigError } from '../../base/errors.ts'
import { newId } from '../../base/ids.ts'
import type { Needs } from '../../core/needs.ts'
import type { JobTable, StoredJob } from '../../store/job-table.ts'
import { Attempt } from '../attempt.ts'
import { nextDue } from './when.ts'

export type QueueNeeds = Needs<'clock' | 'random' | 'serverClock' | 'signal'>

const JOB_ID = /^job_[0-9A-Z]{26}$/

export function neverDue(name: string): ConfigError {
  return new ConfigError('bad_schedule', `The schedule ${name} would never be due.`, 'Check its date or expression.')
}

/** The time that a plugin is told. One that it gave is given back as it was. */
export function shownDue({ when, due }: StoredJob): number {
  return 'at' in when ? when.at : due
}

/** What `agent.jobs` gives. `onAdd` is told of each job once it is stored. */
export function createQueue<Data>(
  needs: QueueNeeds,
  table: JobTable,
  name: string,
  onAdd: (job: StoredJob) => void,
): Jobs<Data> {
  const { clock, random, serverClock } = needs
  const shown = (job: StoredJob): Job<Data> => {
    const { id, key, when, data } = job
    return { id, ...(key !== undefined && { key }), when, due: shownDue(job), data: data as Data }
  }
  const once = <T>(work: () => T): T => Attempt.current(needs)?.once(work) ?? work()

  function timing(when: Parameters<Jobs<Data>['add']>[0], now: number): Pick<StoredJob, 'when' | 'after' | 'due'> {
    if ('after' in when) {
      const after = milliseconds(when.after)
      return { when: { at: clock.now() + after }, after, due: now + after }
    }
    // A plugin works such a time out from the machine's clock, so it is as far away as that clock says now.
    if ('at' in when) return { when: { at: Number(when.at) }, due: Number(when.at) + (now - clock.now()) }
    return { when, due: nextDue(when, now) ?? Number.NaN }
  }

  function cancel(idOrKey: string): boolean {
    const job = table.get(name, idOrKey) ?? table.withKey(name, idOrKey)
    if (job) table.remove(job.id)
    return job !== undefined
  }

  return {
    add(when, data, { key } = {}) {
      if (key !== undefined && (typeof key !== 'string' || key === '')) {
        const reason = `The key of a job in ${name} is ${key === '' ? 'empty' : 'not text'}.`
        throw new ConfigError('bad_schedule', reason, 'Give a string that names the job, or leave the key out.')
      }
      return once(() => {
        const now = serverClock.now()
        const job = { id: newId('job', now, random), name, key, ...timing(when, now), data }
        if (!Number.isFinite(job.due)) throw neverDue(name)
        const pending = key === undefined ? undefined : table.withKey(name, key)
        if (pending) return shown(pending)
        table.save(job, now)
        onAdd(job)
        return shown(job)
      })
    },
    list: () => table.list(name).map(shown),
    // In a handler that runs again, a key may by now name the job that it added in the cancelled one's place.
    cancel: (idOrKey) => (JOB_ID.test(idOrKey) ? cancel(idOrKey) : once(() => cancel(idOrKey))),
  }
}
