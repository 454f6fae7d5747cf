import { join } from 'node:path'

/** Where an agent's files are, in a home. */
export function agentFiles(home: string, name: string): { database: string; lock: string } {
  const base = join(home, 'agents', encodeURIComponent(name))
  return { database: `${base}.sqlite`, lock: `${base}.lock` }
}
