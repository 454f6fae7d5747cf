import type { Store } from '../../store/store.ts'
import { digestOf } from './post-keys.ts'

export interface Keyed {
  readonly plugin: string
  /** Its kind with its name or pattern, such as `command deploy`. */
  readonly label: string
  /** Tells apart two that have the same label. */
  readonly source: string
  /** What its effects are stored under. It starts as its position, which is what a file with no record of it used. */
  key: string
}

type Known = [label: string, digest: string, key: string]

/** Gives each handler the key that it had at the last start, wherever it now stands among the others. */
export function restoreKeys(store: Store, handlers: Keyed[]): void {
  for (const plugin of new Set(handlers.map((handler) => handler.plugin))) {
    const known = store.get<Known[]>(plugin)
    const unclaimed = new Map<string, Known[]>()
    for (const it of known ?? []) unclaimed.set(it[0], [...(unclaimed.get(it[0]) ?? []), it])
    const own = handlers.filter((handler) => handler.plugin === plugin)
    const digests = new Map(own.map((handler) => [handler, digestOf([handler.source])]))
    const adopt = (handler: Keyed, fits: (it: Known) => boolean): boolean => {
      const candidates = unclaimed.get(handler.label) ?? []
      const index = candidates.findIndex(fits)
      if (index >= 0) handler.key = (candidates.splice(index, 1)[0] as Known)[2]
      return index >= 0
    }
    const added = own
      .filter((handler) => !adopt(handler, ([, digest]) => digest === digests.get(handler)))
      .filter((handler) => !adopt(handler, () => true))
    // Those that are gone stay on record, for a deploy that is rolled back, so this number is never one in use.
    if (known) for (const [index, handler] of added.entries()) handler.key = `${plugin}#+${known.length + index}`
    const now = own.map((handler): Known => [handler.label, digests.get(handler) as string, handler.key])
    const record = [...now, ...[...unclaimed.values()].flat()]
    if (JSON.stringify(record) !== JSON.stringify(known)) store.set(plugin, record)
  }
}
