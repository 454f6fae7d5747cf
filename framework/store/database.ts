import { closeSync, existsSync, mkdirSync, openSync, rmSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { hasCode, messageOf, stopped } from '../base/errors.ts'
import type { Sqlite, SqliteStatement, SqlValue } from './drivers/driver.ts'
import { openSqlite } from './drivers/sqlite.ts'
import { explain, RESTORE, StorageError } from './failures.ts'
import { Flusher } from './flusher.ts'
import { MIGRATIONS } from './migrations.ts'

export { StorageError }

export const IN_MEMORY = ':memory:'

const HEADER_BYTES = 100

/** One SQLite file of the framework's, whose failures are explained. */
export class Database {
  readonly #statements = new Map<string, SqliteStatement>()
  #depth = 0
  #isFlushing = true
  #isClosed = false
  #isOwner = false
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

  /** Opens an agent's file as its owner, and brings it to the current version. A newer or damaged file is left untouched. */
  static async open(file: string, migrations: readonly string[] = MIGRATIONS): Promise<Database> {
    if (file !== IN_MEMORY) beginOrCheck(file)
    const database = await Database.connect(file)
    try {
      const version = database.#version(migrations.length)
      database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL')
      for (const [index, step] of migrations.entries()) {
        if (index >= version) database.transaction(() => database.exec(`${step}; PRAGMA user_version = ${index + 1}`))
      }
      if (file !== IN_MEMORY) rmSync(unfinishedMark(file), { force: true })
      database.#isOwner = true
      return database
    } catch (error) {
      database.close()
      throw error
    }
  }

  /**
   * Opens an agent's file beside its owner, in whatever version it has. It never migrates or checkpoints the file.
   * Gives `undefined` if no agent has finished making it.
   */
  static async visit(file: string): Promise<Database | undefined> {
    if (!existsSync(file)) return undefined
    refuseEmptied(file)
    const database = await Database.connect(file)
    try {
      database.exec('PRAGMA wal_autocheckpoint = 0')
      if (database.#version(MIGRATIONS.length) > 0) return database
    } catch (error) {
      database.close()
      throw error
    }
    database.close()
    return undefined
  }

  /** Reads JSON that came from this file. `place` says which part of it. */
  parse<T>(json: string, place: string): T {
    try {
      return JSON.parse(json)
    } catch {
      // The parser's own message quotes the text, which may be private.
      throw new StorageError('storage_corrupt', `${this.file} is damaged: ${place} cannot be read as JSON.`, RESTORE)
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
      if (this.#isOwner) this.driver.exec('PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)')
    } catch {
      // They are safe there, and the next open reads them.
    }
    this.#isClosed = true
    this.#statements.clear()
    this.driver.close()
  }

  #version(newest: number): number {
    const version = this.get<{ user_version: number }>('PRAGMA user_version')?.user_version ?? 0
    if (version <= newest) return version
    const reason = `${this.file} was written by a newer switch-agents (format ${version}; this one reads up to ${newest}).`
    throw new StorageError('storage_newer', reason, 'Upgrade switch-agents. The file has not been changed.')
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

/** It is there from before a file is made until that has its tables, and so tells a first start that failed from a loss. */
const unfinishedMark = (file: string): string => `${file}-new`

function beginOrCheck(file: string): void {
  try {
    if (existsSync(file)) refuseEmptied(file)
    else createPrivately(unfinishedMark(file))
  } catch (error) {
    throw explain(error, file)
  }
}

/** SQLite would take such a file for a new one, and delete the log beside it. */
function refuseEmptied(file: string): void {
  if (existsSync(unfinishedMark(file)) || statSync(file).size >= HEADER_BYTES) return
  throw new StorageError('storage_corrupt', `${file} is empty or cut short, so what it held is gone.`, RESTORE)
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
