import type { Sqlite } from './driver.ts'
import { loadLibsql } from './libsql.ts'
import { loadNodeSqlite } from './node-sqlite.ts'

export type { Sqlite, SqliteStatement } from './driver.ts'

/** Opens or creates a SQLite file with Node's own driver, or with libsql on a Node that has none. */
export async function openSqlite(file: string): Promise<Sqlite> {
  const open = loadNodeSqlite() ?? (await loadLibsql())
  return open(file)
}
