// Jobs that may run at once each have a state of their own, since they would overwrite each other's in a shared one.
import type { Database } from '../../store/database.ts'

export const jobScope = (job: string, plugin: string): string => `job-state:${job} ${plugin}`

/** Erases the state of jobs that will not run again. A dead letter may be replayed, so it keeps its own. */
export function pruneJobStates(database: Database): void {
  const job = "substr(scope, 11, instr(scope, ' ') - 11)"
  database.run(`DELETE FROM entries WHERE scope >= 'job-state:' AND scope < 'job-state;'
    AND json_quote(${job}) NOT IN (SELECT id FROM jobs)
    AND ${job} NOT IN (SELECT substr(id, 1, instr(id, '@') - 1) FROM inbox WHERE id GLOB 'job_*')`)
}
