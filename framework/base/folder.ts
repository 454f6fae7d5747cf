import * as fs from 'node:fs'
import { join } from 'node:path'
import { SwitchAgentsError } from './errors.ts'
import { writeAtomically } from './files.ts'

export interface FolderEntry {
  /** From the folder, with `/` on every system. */
  path: string
  size: number
  /** Epoch milliseconds. */
  changed: number
}

const LARGEST_FILE = 20_000_000
const MOST_LISTED = 2_000
const UNLISTED = /^(\.|node_modules$|__pycache__$)/
/** Windows reads these as a drive, a hidden stream, a device or another name. */
const SPECIAL_ON_WINDOWS = /:|[. ]$|^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/i

const { O_RDONLY, O_WRONLY, O_CREAT, O_APPEND, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants
/** macOS can refuse a link anywhere in a path. Node has no name for the flag. */
const O_NOFOLLOW_ANY = 0x2000_0000
const NO_LINKS = process.platform === 'darwin' ? O_NOFOLLOW_ANY : O_NOFOLLOW

const refusal = (path: string, why: string): SwitchAgentsError =>
  new SwitchAgentsError('bad_path', `${path} ${why}.`, 'Name an ordinary file in the folder, such as notes/a.md.')

/** The names along a relative path. */
export function partsOf(path: string, platform = process.platform): string[] {
  const parts = path.split(/[\\/]/).filter((part) => part !== '' && part !== '.')
  if (/^[\\/]/.test(path) || parts.includes('..')) throw refusal(path, 'is outside the folder')
  if (platform === 'win32' && parts.some((part) => SPECIAL_ON_WINDOWS.test(part)))
    throw refusal(path, 'is not an ordinary name on Windows')
  return parts
}

/** The files below `root`. It follows no link, since whoever else writes there can make one that leads anywhere. */
export class Folder {
  #anchor: string
  #way: string[] = []

  constructor(readonly root: string) {
    this.#anchor = root
  }

  /** A folder within this one. The way to it is checked at each use. */
  at(path: string): Folder {
    const parts = partsOf(path)
    const inner = new Folder(join(this.root, ...parts))
    inner.#anchor = this.#anchor
    inner.#way = [...this.#way, ...parts]
    return inner
  }

  /** Makes the folder, for its owner alone, if it is missing. */
  create(): this {
    fs.mkdirSync(this.#anchor, { recursive: true, mode: 0o700 })
    this.#inside([], true, () => {}, 0o700)
    return this
  }

  /** Whether an ordinary file is there. A link is not one. */
  has(path: string): boolean {
    try {
      return this.#at(path, false, (file) => isOrdinary(fs.lstatSync(file)))
    } catch {
      return false
    }
  }

  read(path: string): Buffer {
    return this.#at(path, false, (file) =>
      using(file, path, O_RDONLY, (fd, size) => {
        if (size > LARGEST_FILE) throw refusal(path, `is larger than ${LARGEST_FILE / 1e6} MB`)
        const bytes = Buffer.alloc(size)
        return bytes.subarray(0, fs.readSync(fd, bytes, 0, size, 0))
      }),
    )
  }

  /** Empty if the file cannot be read. */
  text(path: string): string {
    try {
      return this.read(path).toString()
    } catch {
      return ''
    }
  }

  /** Replaces the file whole, or not at all. */
  write(path: string, data: string | Uint8Array, { mode }: { mode?: number } = {}): void {
    this.#at(path, true, (file) => writeAtomically(file, data, mode))
  }

  /** Replaces whatever file is at `to`. */
  move(from: string, to: string): void {
    this.#at(from, false, (source) => this.#at(to, true, (target) => fs.renameSync(source, target)))
  }

  append(path: string, text: string): void {
    this.#at(path, true, (file) => using(file, path, O_WRONLY | O_CREAT | O_APPEND, (fd) => fs.writeFileSync(fd, text)))
  }

  /** Up to 2,000 files, shallowest first. Hidden names and package caches are left out. */
  list(): FolderEntry[] {
    const files: FolderEntry[] = []
    const folders: string[][] = [[]]
    for (const parts of folders) {
      try {
        this.#inside(parts, false, (parent) => {
          for (const name of fs.readdirSync(parent).filter((name) => !UNLISTED.test(name))) {
            if (files.length + folders.length > MOST_LISTED) return
            const stats = fs.lstatSync(join(parent, name), { throwIfNoEntry: false })
            if (stats?.isDirectory()) folders.push([...parts, name])
            if (stats?.isFile())
              files.push({ path: [...parts, name].join('/'), size: stats.size, changed: stats.mtimeMs })
          }
        })
      } catch {
        // The folder is missing, locked or a link.
      }
    }
    return files
  }

  #at<T>(path: string, create: boolean, work: (file: string) => T): T {
    const parts = partsOf(path)
    const name = parts.pop()
    if (!name) throw refusal(`"${path}"`, 'names no file')
    try {
      return this.#inside(parts, create, (parent) => work(join(parent, name)))
    } catch (error) {
      if (error instanceof SwitchAgentsError) throw error
      const { code } = error as NodeJS.ErrnoException
      throw refusal(path, code === 'ENOENT' ? 'does not exist' : `cannot be used (${code})`)
    }
  }

  /** On Linux each step is taken from an open folder, so nobody can swap in a link after the check. */
  #inside<T>(parts: string[], create: boolean, work: (parent: string) => T, mode?: number): T {
    const held: number[] = []
    let parent = this.#anchor
    try {
      for (const part of [...this.#way, ...parts]) {
        parent = join(parent, part)
        if (create && !fs.lstatSync(parent, { throwIfNoEntry: false })) fs.mkdirSync(parent, { mode })
        if (!fs.lstatSync(parent).isDirectory()) throw refusal(part, 'is a link or a file, not a folder')
        if (process.platform !== 'linux') continue
        held.push(fs.openSync(parent, O_RDONLY | O_DIRECTORY | O_NOFOLLOW))
        parent = `/proc/self/fd/${held.at(-1)}`
      }
      return work(parent)
    } finally {
      for (const fd of held) fs.closeSync(fd)
    }
  }
}

const isOrdinary = (stats: fs.Stats): boolean => stats.isFile() && stats.nlink <= 1

function using<T>(file: string, path: string, flags: number, work: (fd: number, size: number) => T): T {
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) throw refusal(path, 'is a link')
  // Without O_NONBLOCK, opening a named pipe would wait for ever.
  const fd = fs.openSync(file, flags | NO_LINKS | O_NONBLOCK)
  try {
    const stats = fs.fstatSync(fd)
    if (!isOrdinary(stats)) throw refusal(path, 'is a link, a folder or a device')
    return work(fd, stats.size)
  } finally {
    fs.closeSync(fd)
  }
}
