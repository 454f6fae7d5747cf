import { createRequire } from 'node:module'
import { expect, onTestFinished, test } from 'vitest'
import { cannotLoad } from './libsql.ts'
import { openSqlite } from './sqlite.ts'

async function table() {
  const database = await openSqlite(':memory:')
  onTestFinished(() => database.close())
  database.exec('CREATE TABLE t (id INTEGER PRIMARY KEY, a)')
  return [database.prepare('INSERT INTO t VALUES (?, ?)'), database.prepare('SELECT * FROM t'), database]
}

test('libsql is loaded only on a Node with no SQLite of its own', async () => {
  await table()
  const isLoaded = Object.keys(createRequire(import.meta.url).cache).some((file) => file.includes('libsql'))
  expect(isLoaded).toBe(!process.getBuiltinModule('node:sqlite'))
})

test('rows are plain, and large integers are numbers', async () => {
  const [insert, select, database] = await table()
  expect(select.get()).toBeUndefined()
  expect(insert.run([Number.MAX_SAFE_INTEGER, undefined])).toBe(1)
  expect(select.get()).toStrictEqual({ id: Number.MAX_SAFE_INTEGER, a: null })
  insert.run([2 ** 60, 1.5])
  expect(select.all()[1]).toStrictEqual({ id: 2 ** 60, a: 1.5 })
  expect(database.prepare('SELECT typeof(?) AS type').get([1])).toEqual({ type: 'real' })
})

test('a lone surrogate is replaced, and a statement that failed runs again', async () => {
  const [insert, select] = await table()
  insert.run([1, 'a\ud800'])
  expect(() => insert.run([1, 'again'])).toThrow('UNIQUE')
  insert.run([2, '🦀'])
  expect(select.all().map(({ a }) => a)).toEqual(['a\ufffd', '🦀'])
})

test.each([
  ['x64', 'ERR_DLOPEN_FAILED', /Node 22\.13 or later.*Visual C\+\+/],
  ['arm64', 'MODULE_NOT_FOUND', /no build for Windows on arm64\. Use Node 22\.13 or later/],
])('a simulated failure to load on Windows %s names its fix', (arch, code, message) => {
  expect(cannotLoad(Object.assign(new Error('failed'), { code }), { platform: 'win32', arch }).message).toMatch(message)
})
