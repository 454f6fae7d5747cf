import { bench } from '../../../rooms/test-support/bench.ts'
import { checkShapes } from './property.ts'
import { reshapeAnswers } from './reshape.ts'

/** Bootstraps the sample project twice, and gives what an admin then finds on the server. */
async function bootstrapRun(dialect, withLogin, target = undefined, change = undefined) {
  const site = bench(dialect)
  const fields = reshapeAnswers(site.standIn, target, change)
  const env = withLogin ? { ...site.token, ...site.login } : site.token
  const [errors, warnings] = [[], new Set()]
  for (const _ of ['first', 'second']) {
    const { notes = [], failures = [] } = (await site.run(env).catch((error) => void errors.push(error))) ?? {}
    errors.push(...failures.map((failure) => new Error(failure)))
    for (const note of notes) if (note.includes('unknown shape')) warnings.add(note)
  }
  delete site.standIn.front.request
  const outcome = (await site.rooms()).flatMap(({ name, agents, roles, documents }) =>
    ['', ...agents, ...roles.keys(), ...documents.keys()].map((part) => `${name} ${part}`),
  )
  return { fields, errors, warnings: [...warnings], outcome }
}

export function checkBootstrapShapes(dialect, withLogin, numRuns = undefined) {
  return checkShapes((field, change) => bootstrapRun(dialect, withLogin, field, change), { numRuns })
}
