import type { HistoryPage } from '../../switch/messages/history.ts'

/** Each read tries these limits in turn until it reaches back far enough. */
export const READ_LIMITS = [8, 100, 1000]

// Posts made at the same moment can be filed just behind one that was already read, so one shared id is too few.
const OVERLAP = 3

/** The ids by which the next read can prove that it left nothing out. */
export function landmarks(page: HistoryPage): Set<string> {
  const ids = new Set<string>()
  for (const entry of page.entries) if (entry.inWindow) ids.add(entry.id)
  return ids
}

/** Whether `page` holds every message posted since the read that gave `known`. */
export function overlaps(page: HistoryPage, known: ReadonlySet<string>): boolean {
  if (page.complete) return true
  let shared = 0
  for (const entry of page.entries) if (entry.inWindow && known.has(entry.id)) shared++
  return shared > 0 && shared >= Math.min(OVERLAP, known.size)
}
