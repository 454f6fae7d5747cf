import type { Core } from '../core/needs.ts'
import type { Entry } from '../store/entry.ts'
import type { Inbox } from '../store/inbox-table.ts'
import { StoredValues } from '../store/store.ts'
import { Run } from './attempt.ts'

const MOST_CRASHES = 3

/**
 * Writes down which events are done and which are in flight. All rooms share one commit for each turn of the event
 * loop, and no handler starts before the commit that names it.
 */
export class Journal {
  readonly #meta: StoredValues
  readonly #inFlight = new Set<number>()
  #done: number[] = []
  #writes: (() => void)[] = []
  #afterwards: (() => void)[] = []
  #isDue = false

  constructor(
    private readonly core: Core,
    private readonly inbox: Inbox,
  ) {
    this.#meta = new StoredValues(core.database, 'agent')
  }

  /** Gives the events that were in flight when the last process died. One that was alone is blamed. */
  recover(): number[] {
    const found = (this.#meta.get<number[]>('inFlight') ?? []).map((seq) => this.inbox.find(seq))
    const suspects = found.filter((entry) => entry?.status === 'pending') as Entry[]
    const [alone] = suspects
    if (!alone || suspects.length > 1) return suspects.map(({ seq }) => seq)
    const isDead = ++alone.crashes >= MOST_CRASHES
    const cause = `The process died ${alone.crashes} times while handling this event and no other.`
    this.core.database.transaction(() => {
      this.#meta.delete('inFlight')
      this.inbox.update(alone, isDead ? 'dead' : 'pending', cause)
    })
    if (isDead) this.reportDead(alone, { cause })
    return isDead ? [] : [alone.seq]
  }

  reportDead({ id }: Entry, fields: object): void {
    this.core.counters.deadLetters++
    this.core.log.error({ event: id, ...fields }, 'dead letter; `switch-agents replay` runs it again')
  }

  /** Calls `then` once the event is on disk as in flight. */
  begin({ seq }: Entry, then: () => void): void {
    this.#inFlight.add(seq)
    this.afterCommit(then)
  }

  /** The event's handlers are not running. `write` goes into the same commit. */
  end({ seq }: Entry, write?: () => void): void {
    this.#inFlight.delete(seq)
    if (write) this.#writes.push(write)
    this.#commitSoon()
  }

  finish(entry: Entry, write?: () => void): void {
    this.#done.push(entry.seq)
    this.end(entry, write)
  }

  afterCommit(then: () => void): void {
    this.#afterwards.push(then)
    this.#commitSoon()
  }

  commit(): void {
    const [done, writes] = [this.#done, this.#writes]
    this.#done = []
    this.#writes = []
    // A power cut can take this commit back, but only whole: the events then run again on the state they had before.
    this.core.database.transaction(
      () => {
        for (const write of writes) write()
        if (done.length > 0) this.inbox.finish(done)
        this.#meta.set('inFlight', [...this.#inFlight])
      },
      { flush: false },
    )
  }

  #commitSoon(): void {
    if (this.#isDue) return
    this.#isDue = true
    const commitAndGoOn = (): void => {
      this.#isDue = false
      try {
        this.commit()
        for (const then of this.#afterwards.splice(0)) then()
      } catch (error) {
        this.core.fail(error)
      }
    }
    Run.outside(() => this.core.clock.after(0, commitAndGoOn))
  }
}
