import fc from 'fast-check'
import { expect } from 'vitest'
import { CHANGES } from './reshape.ts'

function isNeeded(needed, field) {
  const [answer, path] = field.split(': ')
  return answer in needed && path.split('.').every((step) => ['', '[]', ...needed[answer].split('|')].includes(step))
}

const lastStep = (field) => /(\w+)(\.\[\])*$/.exec(field.split(': ')[1])?.[1] ?? ''

/**
 * Changes one field of one kind of answer at a time, and plays `run` against that server. A new field changes
 * nothing. One that is not `needed` costs at most a warning and the outcomes in `degrades`. A needed one, or any if none are listed, may stop
 * more, but is then named. Without `numRuns` every case is tried; with it, SHAPE_SEED picks which.
 */
export async function checkShapes(run, { needed = undefined, degrades = [], numRuns }) {
  const clean = await run()
  expect([clean.errors, clean.warnings]).toEqual([[], []])
  const fields = [...clean.fields].sort()

  async function check(field, change) {
    const { errors, warnings, outcome } = await run(field, change)
    const missing = clean.outcome.filter((item) => !outcome.includes(item))
    expect(outcome, 'nothing happens twice').toEqual([...new Set(outcome)])
    expect(warnings, 'nothing is said twice').toEqual([...new Set(warnings)])
    if (change === 'add') return expect([outcome, errors, warnings]).toEqual([clean.outcome, [], []])
    if (needed && !isNeeded(needed, field)) {
      const mayLose = degrades.flatMap(([pattern, ...lost]) => (pattern.test(field) ? lost : []))
      expect([errors, missing.filter((item) => !mayLose.includes(item))]).toEqual([[], []])
      return expect(warnings.filter((text) => text.includes('unknown shape')).length).toBeLessThanOrEqual(1)
    }
    if (missing.length + errors.length === 0) return
    const operation = /(\w+)(\/ID)?:/.exec(field)[1]
    const name = lastStep(field)
    const named = new RegExp(
      `(${operation}|an event).* from Switch (\\d|\\(version not).*(${name}\\W*\`|the whole answer)`,
    )
    // Null is a true answer for some fields, such as a command's body in history.
    const said = [...errors.map(({ message }) => message), ...warnings]
    if (change !== 'null' || said.length > 0) expect(said).toContainEqual(expect.stringMatching(named))
  }

  const cases = fields.flatMap((field) => Object.keys(CHANGES).map((change) => [field, change]))
  if (numRuns) {
    const property = fc.asyncProperty(fc.constantFrom(...cases), async (it) => void (await check(...it)))
    return fc.assert(property, { numRuns, seed: Number(process.env.SHAPE_SEED ?? 1), endOnFailure: true })
  }
  const failures = []
  for (const it of cases) await check(...it).catch((error) => failures.push(`${it.join(' ')}: ${error.message}`))
  expect(failures).toEqual([])
}
