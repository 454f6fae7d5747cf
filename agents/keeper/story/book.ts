import type { Line, LineOf } from '../lines.ts'

/** The ledger's fold. It only files lines away; `storyOf` says what they mean. */
export interface FiledLines {
  lines: Line[]
  /** By author. Kept apart, so that presence never has the story worked out again. */
  heartbeats: Map<string, LineOf<'HOST_HEARTBEAT'>>
}

export const emptyBook = (): FiledLines => ({ lines: [], heartbeats: new Map() })

export function file(book: FiledLines, line: Line): void {
  if (line.type === 'HOST_HEARTBEAT') book.heartbeats.set(line.author, line)
  else if (line.type !== 'SHELL_PIECE_ADDED') book.lines.push(line)
}

export const ofType = <Type extends Line['type']>(lines: readonly Line[], type: Type): LineOf<Type>[] =>
  lines.filter((line): line is LineOf<Type> => line.type === type)

/** Of several items with one key, the first stands. */
export function firstBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item> {
  const first = new Map<string, Item>()
  for (const item of items) if (!first.has(keyOf(item))) first.set(keyOf(item), item)
  return first
}
