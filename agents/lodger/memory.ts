import type { Folder } from 'switch-agents'
import { readText, roomFolder } from './home.ts'
import { clip, oneLine } from './text.ts'

export const LONGEST_MEMORY = 12_000
const LONGEST_ENTRY = 1_500
const LOG_NAME = /^\d{4}-\d\d-\d\d\.md$/

export interface Entry {
  /** Sorts in the order of writing. */
  position: string
  day: string
  line: string
}

/** One folder's memory: MEMORY.md, and the daily logs that have not been worked into it yet. */
export class Memory {
  readonly #folder: Folder
  readonly #logs: Folder

  constructor(folder: string) {
    this.#folder = roomFolder(folder)
    this.#logs = this.#folder.at('memory')
  }

  curated(): string {
    return readText(this.#folder, 'MEMORY.md')
  }

  /** `stamp` is the local `YYYY-MM-DD HH:MM`. */
  log(stamp: string, source: string, text: string): void {
    const line = `- ${stamp.slice(11)} [${oneLine(source)}] ${clip(oneLine(text), LONGEST_ENTRY)}\n`
    this.#logs.append(`${stamp.slice(0, 10)}.md`, line)
  }

  /** Oldest first. */
  days(): string[] {
    return this.#logs
      .list()
      .map(({ path }) => path)
      .filter((name) => LOG_NAME.test(name) && this.#logs.has(name))
      .map((name) => name.slice(0, 10))
      .sort()
  }

  entries(days = this.days()): Entry[] {
    return days.flatMap((day) =>
      this.#logs
        .read(`${day}.md`)
        .toString()
        .split('\n')
        .map((line, index) => ({ position: `${day} ${String(index).padStart(6, '0')}`, day, line }))
        .filter(({ line }) => line.trim() !== ''),
    )
  }

  /** Replaces MEMORY.md and archives the logs of `days`, with the old MEMORY.md beside them. */
  consolidate(text: string, days: string[]): void {
    if (this.curated()) this.#logs.write(`archive/MEMORY-before-${days[0]}.md`, this.#folder.read('MEMORY.md'))
    this.#folder.write('MEMORY.md', `${text}\n`)
    for (const day of days) this.#logs.move(`${day}.md`, `archive/${day}.md`)
  }
}

export const isFrom = ({ line }: Entry, source: string): boolean => line.startsWith(`[${oneLine(source)}]`, 8)

export const NOTE = 'note'

/** As many entries as fit in `size` characters, in order: notes before talk, and newer before older. */
export function excerpt(entries: Entry[], size: number): string {
  const newestFirst = entries.toReversed()
  const kept = new Set<Entry>()
  let left = size
  for (const entry of new Set([...newestFirst.filter((each) => isFrom(each, NOTE)), ...newestFirst])) {
    left -= entry.day.length + entry.line.length
    if (left < 0) break
    kept.add(entry)
  }
  return entries
    .filter((entry) => kept.has(entry))
    .map(({ day, line }) => `${day} ${line.replace(/^- /, '')}`)
    .join('\n')
}
