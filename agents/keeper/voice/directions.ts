import { createHash } from 'node:crypto'
import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Needs } from '../parts.ts'
import { DIRECTIONS, windowPath } from '../window.ts'

/** The first line vouches for the rest, so a file that the user has written or changed is told from the keeper's. */
function signed(directions: string): string {
  const digest = createHash('sha256').update(directions).digest('hex').slice(0, 16)
  return `<!-- hermit-directions/1 ${digest}: the keeper updates this file until you change it -->\n${directions}`
}

function isOurs(file: string): boolean {
  const text = readFileSync(file, 'utf8')
  return text === signed(text.slice(text.indexOf('\n') + 1))
}

export function writeDirections(folder: string, directions: string): void {
  for (const name of DIRECTIONS) {
    const file = join(folder, name)
    const found = lstatSync(file, { throwIfNoEntry: false })
    if (!found || (found.isFile() && isOurs(file)))
      writeFileSync(file, signed(directions), { flag: found ? 'w' : 'wx' })
  }
}

/** Makes the window folder, copies the ledger room's instructions into it, and gives its path. */
export async function prepareWindow({ agent, config }: Needs<'agent' | 'config'>): Promise<string> {
  const { instructions } = await agent.room(config.ledger).details()
  const folder = windowPath(config.windowDir)
  mkdirSync(folder, { recursive: true })
  if (instructions) writeDirections(folder, instructions)
  return folder
}
