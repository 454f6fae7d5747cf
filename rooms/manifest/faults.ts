import { distance } from 'fastest-levenshtein'
import { z } from 'zod'
import { ConfigError } from '../../framework/base/errors.ts'
import { expectationIn } from '../../framework/base/expectation.ts'
import { entriesOf, isTree, type Path, valueAt } from './tree.ts'

/** Something wrong at a path. `atKey` points at the key and not at its value. */
export interface Problem {
  path: Path
  message: string
  atKey?: boolean
}

export interface Fault {
  file: string
  line: number
  column: number
  message: string
}

const MOST_SHOWN = 50

export class ManifestError extends ConfigError {
  constructor(readonly faults: Fault[]) {
    const lines = faults.slice(0, MOST_SHOWN).map((f) => `${f.file}:${f.line}:${f.column}: ${f.message}`)
    const fix = `Fix ${faults.length === 1 ? 'this fault' : `these ${faults.length} faults`} and try again.`
    super('bad_manifest', lines.join('\n'), fix)
    this.message = `${this.reason}\n${fix}`
  }
}

export function nearest(word: string, choices: string[]): string | undefined {
  const score = (choice: string): number => distance(word.normalize('NFKC').toLowerCase(), choice.toLowerCase())
  const [best] = choices.toSorted((a, b) => score(a) - score(b))
  return best !== undefined && score(best) <= Math.max(2, word.length / 3) ? best : undefined
}

/** A sentence that offers the nearest choice, or else all of them. */
export function suggest(word: string, choices: string[]): string {
  const best = nearest(word, choices)
  if (best) return `Did you mean "${best}"?`
  return choices.length > 0 ? `Expected one of: ${choices.slice(0, 30).join(', ')}.` : 'There are none.'
}

/** Every way in which `value` fails `schema`. A key that the schema would drop in silence counts too. */
export function problemsOf(schema: z.ZodType, value: unknown, at: Path = []): Problem[] {
  const issues = schema.safeParse(value, { error: expectation }).error?.issues ?? []
  const shape = shapeOf(schema)
  const problems = [...unknownKeys(shape, value, []), ...issues.flatMap((issue) => explain(issue, value, !!shape))]
  return problems.map((problem) => ({ ...problem, path: [...at, ...problem.path] }))
}

const expectation = expectationIn({
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping (key: value)',
  record: 'a mapping (key: value)',
})

function explain(issue: z.core.$ZodIssue, root: unknown, keysChecked: boolean): Problem[] {
  const path = issue.path as Path
  if (issue.code === 'unrecognized_keys' && keysChecked) return []
  if (issue.code === 'invalid_key') return [{ path, atKey: true, message: `${issue.issues[0]?.message}.` }]
  const value = valueAt(root, path)
  if (issue.code === 'invalid_union') {
    // The branch that failed further in is the one that the writer meant.
    const meant = issue.errors.find((branch) =>
      branch.every(({ path, code }) => path.length > 0 || code === 'unrecognized_keys'),
    )
    const inner = meant?.flatMap((each) => explain(each, value, keysChecked)) ?? []
    if (inner.length > 0) return inner.map((problem) => ({ ...problem, path: [...path, ...problem.path] }))
  }
  const expected = issue.message.replace(/\.$/, '')
  if (value === undefined) return [{ path, message: `missing; ${expected}.` }]
  const isMismatch = ['invalid_type', 'invalid_value', 'invalid_union'].includes(issue.code)
  return [{ path, message: isMismatch ? `${expected}, but found ${kindOf(value)}.` : `${expected}.` }]
}

/** Text is never quoted, since a variable may have put a secret there. */
function kindOf(value: unknown): string {
  if (value === null) return 'nothing'
  if (typeof value === 'string') return /^(-?[\d.]+|true|false)$/.test(value) ? 'text. Remove its quotes' : 'other text'
  if (typeof value !== 'object') return String(value)
  return Array.isArray(value) ? 'a list' : 'a mapping'
}

type Shape = z.core.JSONSchema._JSONSchema | undefined

function shapeOf(schema: z.ZodType): Shape {
  try {
    return z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })
  } catch {
    // A schema from another version of zod is still checked by its own rules.
    return undefined
  }
}

function unknownKeys(shape: Shape, value: unknown, path: Path): Problem[] {
  if (typeof shape !== 'object') return []
  const branches = shape.anyOf ?? shape.oneOf
  if (branches) {
    const fitting = branches.filter((branch) => branch.type === (Array.isArray(value) ? 'array' : 'object'))
    return fitting.map((branch) => unknownKeys(branch, value, path)).sort((a, b) => a.length - b.length)[0] ?? []
  }
  if (Array.isArray(value)) return value.flatMap((item, i) => unknownKeys(shape.items as Shape, item, [...path, i]))
  if (!isTree(value) || shape.type !== 'object') return []
  const known = Object.keys(shape.properties ?? {})
  return entriesOf(value).flatMap(([key, child]) => {
    const childShape = known.includes(key) ? shape.properties?.[key] : shape.additionalProperties
    if (childShape) return unknownKeys(childShape, child, [...path, key])
    return [{ path: [...path, key], atKey: true, message: `unknown key "${key}". ${suggest(key, known)}` }]
  })
}
