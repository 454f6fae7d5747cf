import type { Driver, SqliteStatement, SqlValue } from './driver.ts'

// Node 20's types lack `node:sqlite`.
interface NodeSqlite {
  DatabaseSync: new (file: string) => { exec(sql: string): void; prepare(sql: string): NodeStatement; close(): void }
}

interface NodeStatement {
  setReadBigInts(enabled: boolean): void
  run(...values: SqlValue[]): { changes: bigint }
  get(...values: SqlValue[]): NodeRow | undefined
  all(...values: SqlValue[]): NodeRow[]
}

type NodeRow = Record<string, unknown>

/** Gives `undefined` before Node 22.13. */
export function loadNodeSqlite(): Driver | undefined {
  const sqlite = importQuietly()
  if (!sqlite) return undefined
  return (file) => {
    const database = new sqlite.DatabaseSync(file)
    return {
      exec: (sql) => database.exec(sql),
      prepare: (sql) => adapt(database.prepare(sql)),
      close: () => database.close(),
    }
  }
}

/** Node 22 warns that the module is experimental. The import is synchronous, so no other code meets the filter. */
function importQuietly(): NodeSqlite | undefined {
  const { emitWarning } = process
  process.emitWarning = (warning: string | Error, ...rest: unknown[]): void => {
    if (rest[0] === 'ExperimentalWarning' && String(warning).startsWith('SQLite')) return
    Reflect.apply(emitWarning, process, [warning, ...rest])
  }
  try {
    return process.getBuiltinModule('node:sqlite') as NodeSqlite | undefined
  } finally {
    process.emitWarning = emitWarning
  }
}

function adapt(statement: NodeStatement): SqliteStatement {
  // Otherwise one integer past 2^53 makes its row unreadable.
  statement.setReadBigInts(true)
  return {
    run: (values = []) => Number(statement.run(...bindable(values)).changes),
    get<Row>(values: SqlValue[] = []): Row | undefined {
      const row = statement.get(...bindable(values))
      return row && plain<Row>(row)
    },
    all: <Row>(values: SqlValue[] = []) => statement.all(...bindable(values)).map(plain<Row>),
  }
}

/** libsql and Node 26 take `undefined` for NULL, where Node 22 and 24 throw. */
const bindable = (values: SqlValue[]): SqlValue[] => values.map((value) => value ?? null)

/** Node's rows have no prototype. */
function plain<Row>(row: NodeRow): Row {
  const copy: NodeRow = {}
  for (const name in row) copy[name] = typeof row[name] === 'bigint' ? Number(row[name]) : row[name]
  return copy as Row
}
