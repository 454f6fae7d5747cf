import type { Driver, Sqlite } from './driver.ts'
import { loadLibsql } from './libsql.ts'
import { loadNodeSqlite } from './node-sqlite.ts'

/**
 * Opens or creates a SQLite file with Node's own driver, or with libsql on a Node that has none. Ask for `fullText`
 * to use FTS5, which Node's first builds of SQLite lack.
 */
export async function openSqlite(file: string, { fullText = false } = {}): Promise<Sqlite> {
  const builtIn = loadNodeSqlite()
  const open = builtIn && (!fullText || hasFullText(builtIn)) ? builtIn : await loadLibsql()
  return open(file)
}

function hasFullText(open: Driver): boolean {
  const trial = open(':memory:')
  const found = trial.prepare("SELECT 1 WHERE sqlite_compileoption_used('ENABLE_FTS5')").get()
  trial.close()
  return found !== undefined
}
