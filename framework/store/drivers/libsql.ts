import type Libsql from 'libsql'
import { ConfigError, hasCode, messageOf } from '../../base/errors.ts'
import type { Driver, SqliteStatement, SqlValue } from './driver.ts'

/** The driver for Node 20. It really closes a file only at garbage collection. */
export async function loadLibsql(): Promise<Driver> {
  const { default: Database } = await import('libsql').catch((error) => Promise.reject(cannotLoad(error)))
  return (file) => {
    const database = new Database(file)
    return {
      exec: (sql) => void database.exec(sql),
      prepare: (sql) => adapt(() => database.prepare(sql)),
      close: () => void database.close(),
    }
  }
}

function adapt(prepare: () => Libsql.Statement): SqliteStatement {
  let statement: Libsql.Statement | undefined = prepare()
  function call(method: 'run' | 'get' | 'all', values: SqlValue[] = []): unknown {
    try {
      statement ??= prepare()
      return statement[method](values.map(bindable))
    } catch (error) {
      // libsql does not reset a statement that failed.
      statement = undefined
      throw error
    }
  }
  return {
    run: (values) => (call('run', values) as Libsql.RunResult).changes,
    get<Row>(values?: SqlValue[]): Row | undefined {
      const found = call('get', values) as { _metadata: unknown } | undefined
      if (!found) return undefined
      const { _metadata, ...row } = found
      return row as Row
    },
    all: <Row>(values?: SqlValue[]) => call('all', values) as Row[],
  }
}

/** libsql takes no lone surrogate. Node's driver stores U+FFFD for one. */
const bindable = (value: SqlValue): SqlValue =>
  typeof value === 'string' ? (value as string & { toWellFormed(): string }).toWellFormed() : value

export function cannotLoad(error: unknown, { platform, arch }: { platform: string; arch: string } = process): Error {
  const failure = (cause: string, otherFix: string): Error =>
    new ConfigError(
      'storage_driver',
      `Node ${process.versions.node} has no SQLite of its own, and the libsql package ${cause}.`,
      `Use Node 22.13 or later, which needs no such package${otherFix}.`,
      { cause: error },
    )
  const reinstall = ', or install switch-agents again on this machine, with its optional dependencies'
  if (platform === 'win32' && arch !== 'x64') return failure(`has no build for Windows on ${arch}`, '')
  if (hasCode(error, 'ERR_MODULE_NOT_FOUND')) return failure('is not installed', reinstall)
  if (hasCode(error, 'MODULE_NOT_FOUND')) return failure(`has no build for ${platform} on ${arch} here`, reinstall)
  const cause = `cannot load (${messageOf(error).split(/\r?\n/)[0]})`
  const needsRuntime = platform === 'win32' && hasCode(error, 'ERR_DLOPEN_FAILED')
  return failure(cause, needsRuntime ? ", or install Microsoft's Visual C++ Redistributable (x64)" : reinstall)
}
