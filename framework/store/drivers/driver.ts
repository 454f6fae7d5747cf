export type SqlValue = string | number | null

/** An open SQLite file. Numbers are bound as REAL and read as `number`. Text may come back cut at a NUL. */
export interface Sqlite {
  exec(sql: string): void
  prepare(sql: string): SqliteStatement
  close(): void
}

export interface SqliteStatement {
  /** Gives the number of rows changed. */
  run(values?: SqlValue[]): number
  get<Row>(values?: SqlValue[]): Row | undefined
  all<Row>(values?: SqlValue[]): Row[]
}

export type Driver = (file: string) => Sqlite
