import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'

const read = (file) => readFileSync(new URL(`../${file}`, import.meta.url), 'utf8')

// The constructor takes plugins' own codes too, so the compiler cannot say this.
test('ErrorCode has every code that the framework throws', () => {
  const files = readdirSync(new URL('..', import.meta.url), { recursive: true })
  const sources = files.filter((file) => file.endsWith('.ts') && !/\.test|test-support/.test(file))
  const thrown = sources.flatMap((file) => [...read(file).matchAll(/new \w+Error\(\s*('[a-z_]+'),/g)])
  const union = read('base/errors.ts').split('export class')[0]
  expect(thrown.length).toBeGreaterThan(50)
  expect(thrown.map(([, code]) => code).filter((code) => !union.includes(code))).toEqual([])
})
