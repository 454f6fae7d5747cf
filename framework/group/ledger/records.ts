import { z } from 'zod'

/** A line as it is stored and checkpointed. `data` is as it was written, not yet checked against a schema. */
export type LineRecord = readonly [at: number, author: string, id: string, type: string, data: unknown]

/** How far a line's own time may be ahead of the server's time for it. Every member sees both, so all judge alike. */
export const FUTURE_TOLERANCE = 600_000

export function keyOf([, author, id]: LineRecord): string {
  return `${author} ${id}`
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0
}

/** The order of the fold. It is total, so it also picks one of two lines that an author gave the same id. */
export function compareRecords(a: LineRecord, b: LineRecord): number {
  return (
    a[0] - b[0] ||
    compareText(a[1], b[1]) ||
    compareText(a[2], b[2]) ||
    compareText(JSON.stringify(a), JSON.stringify(b))
  )
}

const CHECKPOINT_HEADER = 'CHECKPOINT/1'
const Checkpointed = z.tuple([z.number(), z.string(), z.string(), z.unknown()])

/** One row of a checkpoint. It names no author: that is the document's creator. */
export function checkpointRow([at, , id, type, data]: LineRecord): string {
  return `\n${JSON.stringify([at, id, type, data])}`
}

export function formatCheckpoint(records: LineRecord[]): string {
  return CHECKPOINT_HEADER + records.map(checkpointRow).join('')
}

/** The rows that can be read. None if the document is in another format. */
export function parseCheckpoint(content: string, author: string): LineRecord[] {
  const [header, ...rows] = content.split('\n')
  if (header !== CHECKPOINT_HEADER) return []
  return rows.flatMap((row): LineRecord[] => {
    try {
      const [at, id, type, data] = Checkpointed.parse(JSON.parse(row))
      return isStorable(data) ? [[at, author, id, type, data]] : []
    } catch {
      return []
    }
  })
}

const DEEPEST_DATA = 64

/** Whether data comes back from JSON as it went in. Very deep nesting overflows the stack, and 1e999 becomes null. */
export function isStorable(data: unknown, depth = 0): boolean {
  if (typeof data === 'number') return Number.isFinite(data)
  if (typeof data !== 'object' || data === null) return true
  return depth < DEEPEST_DATA && Object.values(data).every((value) => isStorable(value, depth + 1))
}
