import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { isInside } from 'switch-agents'

const MOST = 20
/** The keeper puts the stage directions in these. */
export const DIRECTIONS = ['CLAUDE.md', 'AGENTS.md']

/** The window folder as an absolute path, with a leading `~` expanded. */
export const windowPath = (folder: string): string => resolve(folder.replace(/^~(?=$|[\\/])/, () => homedir()))

function isFileInside(root: string, entry: Dirent): boolean {
  if (!entry.isSymbolicLink()) return entry.isFile()
  try {
    const path = join(root, entry.name)
    return isInside(root, path) && statSync(path).isFile()
  } catch {
    return false
  }
}

/** All that the keeper ever learns of the window folder: how many visible files lie directly in it, up to 20. */
export function countWindow(folder: string): number {
  try {
    const root = realpathSync(windowPath(folder))
    const entries = readdirSync(root, { withFileTypes: true })
    return Math.min(
      MOST,
      entries.filter(
        (entry) => !entry.name.startsWith('.') && !DIRECTIONS.includes(entry.name) && isFileInside(root, entry),
      ).length,
    )
  } catch {
    return 0
  }
}
