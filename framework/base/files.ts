import { randomUUID } from 'node:crypto'
import { existsSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'

/** Follows the links in as much of the path as exists. */
function real(path: string): string {
  if (existsSync(path)) return realpathSync.native(path)
  return dirname(path) === path ? path : join(real(dirname(path)), basename(path))
}

/** Whether `path` is `folder` or lies below it, once the links in both are followed. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(real(resolve(folder)), real(resolve(path)))
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/** A crash leaves the old file or the new, never a part of one. A link at `file` is replaced, not followed. */
export function writeAtomically(file: string, data: string | Uint8Array, mode?: number): void {
  const draft = join(dirname(file), `.${randomUUID()}`)
  try {
    writeFileSync(draft, data, { flag: 'wx', mode, flush: true })
    renameSync(draft, file)
  } finally {
    rmSync(draft, { force: true })
  }
}
