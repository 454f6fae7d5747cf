import { closeSync, mkdirSync, openSync } from 'node:fs'
import { dirname } from 'node:path'
import { hasCode, messageOf, SwitchAgentsError, stopped } from '../base/errors.ts'
import type { Sqlite, SqliteStatement, SqlValue } from './drivers/driver.ts'
import { openSqlite } from './drivers/sqlite.ts'
import { Flusher } from './flusher.ts'
import { MIGRATIONS } from './migrations.ts'

/** The agent's own file cannot be used. The runtime stops, since it can no longer keep its promises. */
export class StorageError extends SwitchAgentsError {
  override readonly name: string = 'StorageError'
}

export const IN_MEMORY = ':memory:'

/** One SQLite file of the framework's, whose failures are explained. */
export class Database {
  readonly #statements = new Map<string, SqliteStatement>()
  #depth = 0
  #isFlushing = true
  #isClosed = false
  #isCurrent = false
  #flusher: Flusher | undefined

  private constructor(
    private readonly driver: Sqlite,
    readonly file: string,
  ) {}

  /** Opens a file as it is, creating it readable by its owner alone. */
  static async connect(file: string, busyTimeout = 5_000): Promise<Database> {
    try {
      if (file !== IN_MEMORY) createPrivately(file)
      const database = new Database(await openSqlite(file), file)
      database.exec(`PRAGMA busy_timeout = ${busyTimeout}`)
      return database
    } catch (error) {
      throw explain(error, file)
    }
  }

  /** Opens an agent's file and brings it to the current version. A newer or damaged file is left untouched. */
  static async open(file: string, migrations: readonly string[] = MIGRATIONS): Promise<Database> {
    const database = await Database.connect(file)
    try {
      const version = database.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0
      if (version > migrations.length) {
        const reason = `${file} was written by a newer switch-agents (format ${version}; this one reads up to ${migrations.length}).`
        throw new StorageError('storage_newer', reason, 'Upgrade switch-agents. The file has not been changed.')
      }
      database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL')
      for (const [index, step] of migrations.entries()) {
        if (index >= version) database.transaction(() => database.exec(`${step}; PRAGMA user_version = ${index + 1}`))
      }
      database.#isCurrent = true
      return database
    } catch (error) {
      database.close()
      throw error
    }
  }

  exec(sql: string): void {
    this.#guard(() => this.driver.exec(sql))
  }

  /** Gives the number of rows changed. */
  run(sql: string, ...values: SqlValue[]): number {
    if (this.#depth === 0) this.#flushCommits(true)
    return this.#step(sql, values)
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#guard(() => this.#prepare(sql).get<Row>(values))
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#guard(() => this.#prepare(sql).all<Row>(values))
  }

  /**
   * All of `work` or none; a transaction inside another joins it. With `flush: false` the commit survives a crash
   * of the process, but until the next flush a power cut may take it back whole.
   */
  transaction<T>(work: () => T, { flush = true } = {}): T {
    if (this.#depth > 0) return work()
    this.#flushCommits(flush)
    this.#step('BEGIN IMMEDIATE')
    this.#depth++
    try {
      const result = work()
      this.#step('COMMIT')
      return result
    } catch (error) {
      this.#rollBack()
      throw error
    } finally {
      this.#depth--
    }
  }

  /** Resolves when every commit so far would survive a power cut. It takes milliseconds, so it does not block. */
  async flush(): Promise<void> {
    if (this.file === IN_MEMORY || this.#isClosed) return
    // Commits go to the log file, on which SQLite holds no lock that a second descriptor could drop.
    this.#flusher ??= new Flusher(`${this.file}-wal`)
    await this.#flusher.flush().catch((error) => {
      // Closing meanwhile has flushed the log into the file, and removed it.
      if (!(this.#isClosed && hasCode(error, 'ENOENT'))) throw explain(error, this.file)
    })
  }

  close(): void {
    if (this.#isClosed) return
    void this.#flusher?.close()
    try {
      // libsql really closes only at garbage collection, which would leave the newest writes in the log file.
      if (this.#isCurrent) this.driver.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)')
    } catch {
      // They are safe there, and the next open reads them.
    }
    this.#isClosed = true
    this.#statements.clear()
    this.driver.close()
  }

  #step(sql: string, values: SqlValue[] = []): number {
    return this.#guard(() => this.#prepare(sql).run(values))
  }

  #rollBack(): void {
    try {
      this.exec('ROLLBACK')
    } catch (error) {
      // After some failures, such as a full disk, SQLite has rolled back by itself.
      if (!messageOf(error).includes('no transaction is active')) throw error
    }
  }

  #flushCommits(flush: boolean): void {
    if (flush !== this.#isFlushing) this.exec(`PRAGMA synchronous = ${flush ? 'FULL' : 'NORMAL'}`)
    this.#isFlushing = flush
  }

  #prepare(sql: string): SqliteStatement {
    let statement = this.#statements.get(sql)
    if (!statement) {
      statement = this.driver.prepare(sql)
      this.#statements.set(sql, statement)
    }
    return statement
  }

  #guard<T>(work: () => T): T {
    if (this.#isClosed) throw stopped()
    try {
      return work()
    } catch (error) {
      throw explain(error, this.file)
    }
  }
}

function createPrivately(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  try {
    // Never open a file that exists: closing any descriptor of it would drop this process's locks on it.
    closeSync(openSync(file, 'wx', 0o600))
  } catch (error) {
    if ((error as { code?: string }).code !== 'EEXIST') throw error
  }
}

const CAUSES: [pattern: RegExp, code: string, reason: string, fix: string][] = [
  [
    /FULL|ENOSPC|is full/,
    'storage_full',
    'cannot grow: the disk is full',
    'Free some space and start again; nothing stored is lost.',
  ],
  [
    /CORRUPT|NOTADB|malformed|not a database/,
    'storage_corrupt',
    'is damaged, and has not been changed',
    'Restore it from a backup, or move it aside to start afresh.',
  ],
  [/BUSY|is locked/, 'storage_busy', 'is locked by another process', 'Stop that process and start again.'],
  [
    /IOERR|EIO|READONLY|CANTOPEN|EROFS|EACCES|EPERM|ENOTDIR|EEXIST|readonly|I\/O|open/,
    'storage_unwritable',
    'cannot be written',
    'Check the disk, or set SWITCH_AGENTS_HOME to a writable folder.',
  ],
]

function explain(error: unknown, file: string): unknown {
  if (error instanceof SwitchAgentsError) return error
  const said = `${(error as { code?: string }).code} ${messageOf(error)}`
  const cause = CAUSES.find(([pattern]) => pattern.test(said))
  return cause ? new StorageError(cause[1], `${file} ${cause[2]}.`, cause[3], { cause: error }) : error
}
