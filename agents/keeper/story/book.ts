import type { Line, LineOf } from '../lines.ts'

export const ofType = <Type extends Line['type']>(lines: readonly Line[], type: Type): LineOf<Type>[] =>
  lines.filter((line): line is LineOf<Type> => line.type === type)

/** Of several items with one key, the first stands. */
export function firstBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item> {
  const first = new Map<string, Item>()
  for (const item of items) if (!first.has(keyOf(item))) first.set(keyOf(item), item)
  return first
}
