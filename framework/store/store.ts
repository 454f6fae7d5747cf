import type { Database } from './database.ts'

/** Values by key, kept as JSON in the agent's file. */
export interface Store {
  get<T = unknown>(key: string): T | undefined
  /** Setting `undefined` deletes the key. */
  set(key: string, value: unknown): void
  delete(key: string): void
  /** Every key and value, in order of key. */
  entries<T = unknown>(): [key: string, value: T][]
}

/** A store whose writes are on disk when they return, or with the transaction that they are made in. */
export class StoredValues implements Store {
  constructor(
    private readonly database: Database,
    private readonly scope: string,
  ) {}

  get<T>(key: string): T | undefined {
    const sql = 'SELECT value FROM entries WHERE scope = ? AND key = ?'
    const row = this.database.get<{ value: string }>(sql, this.scope, encodeKey(key))
    return row && this.database.parse<T>(row.value, `the entry ${JSON.stringify(key)} of ${this.scope}`)
  }

  set(key: string, value: unknown): void {
    if (value === undefined) this.delete(key)
    else this.database.run('REPLACE INTO entries VALUES (?, ?, ?)', this.scope, encodeKey(key), JSON.stringify(value))
  }

  delete(key: string): void {
    this.database.run('DELETE FROM entries WHERE scope = ? AND key = ?', this.scope, encodeKey(key))
  }

  entries<T>(): [string, T][] {
    // One row for the lot: the driver's cost is per row.
    const sql = `SELECT '[' || coalesce(group_concat('["' || key || '",' || value || ']'), '') || ']' AS json
      FROM (SELECT key, value FROM entries WHERE scope = ? ORDER BY key)`
    return this.database.parse(
      this.database.get<{ json: string }>(sql, this.scope)?.json ?? '[]',
      `an entry of ${this.scope}`,
    )
  }

  clear(): void {
    this.database.run('DELETE FROM entries WHERE scope = ?', this.scope)
  }
}

/** A key can be a user's text, and the drivers keep neither NUL nor a lone surrogate. */
const encodeKey = (key: string): string => JSON.stringify(String(key)).slice(1, -1)

/** A store that holds its writes back until `commit`, and reads its own. */
export class DraftValues implements Store {
  readonly #written = new Map<string, string | undefined>()

  constructor(private readonly stored: Store) {}

  get<T>(key: string): T | undefined {
    if (!this.#written.has(key)) return this.stored.get(key)
    const json = this.#written.get(key)
    return json === undefined ? undefined : JSON.parse(json)
  }

  set(key: string, value: unknown): void {
    this.#written.set(key, JSON.stringify(value))
  }

  delete(key: string): void {
    this.#written.set(key, undefined)
  }

  entries<T>(): [string, T][] {
    const merged = new Map(this.stored.entries<T>())
    for (const [key, json] of this.#written) {
      if (json === undefined) merged.delete(key)
      else merged.set(key, JSON.parse(json))
    }
    return [...merged].sort(([a], [b]) => (a < b ? -1 : 1))
  }

  commit(): void {
    for (const key of this.#written.keys()) this.stored.set(key, this.get(key))
  }
}
