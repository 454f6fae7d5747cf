import type { Folder, Store } from 'switch-agents'
import type { FileInfo } from './views.ts'

const UNWATCHED = /^(projects\.md$|logs\/)|\.(part|crdownload|tmp)$/
const stamp = ({ size, changed }: FileInfo): string => `${size}:${changed}`

/** Tells the files that someone dropped in the folder from those that the crab made, or has studied. */
export class Drops {
  #lastSeen = new Map<string, string>()
  #isWorking = false
  /** Dropped files that have stopped growing. */
  ready: FileInfo[] = []

  constructor(
    private readonly folder: Folder,
    private readonly store: Store,
  ) {}

  look(): void {
    if (this.#isWorking) return
    const known = new Map(this.store.entries())
    const fresh = this.#watched().filter((file) => known.get(`file:${file.path}`) !== stamp(file))
    this.ready = fresh.filter((file) => file.size > 0 && this.#lastSeen.get(file.path) === stamp(file))
    this.#lastSeen = new Map(fresh.map((file) => [file.path, stamp(file)]))
  }

  settle(file: FileInfo): void {
    this.store.set(`file:${file.path}`, stamp(file))
    this.ready = this.ready.filter(({ path }) => path !== file.path)
  }

  /** Runs a tool and notes what it wrote. `request` is what the tool was asked, which may name files. */
  async ownWork<T>(request: string, work: () => T | Promise<T>): Promise<{ result: T; wrote: string[] }> {
    const before = new Map(this.#watched().map((file) => [file.path, stamp(file)]))
    this.#isWorking = true
    try {
      const result = await work()
      const changed = this.#watched().filter((file) => before.get(file.path) !== stamp(file))
      // People drop files while commands run, too. Where they do so, a stranger is taken for a drop.
      const isOwn = ({ path }: FileInfo): boolean =>
        !/^(inbox\/|[^/]+$)/.test(path) || request.includes(path) || this.store.get(`file:${path}`) !== undefined
      for (const file of changed.filter(isOwn)) this.settle(file)
      return { result, wrote: changed.map(({ path }) => path) }
    } finally {
      this.#isWorking = false
    }
  }

  #watched(): FileInfo[] {
    return this.folder.list().filter(({ path }) => !UNWATCHED.test(path))
  }
}
