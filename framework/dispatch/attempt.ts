import { AsyncLocalStorage } from 'node:async_hooks'
import { SwitchAgentsError } from '../base/errors.ts'
import type { Needs } from '../core/needs.ts'
import type { Entry } from '../store/entry.ts'
import { DraftValues, StoredValues } from '../store/store.ts'
import type { Message } from '../switch/messages/events.ts'
import { TimeLimit } from './time-limit.ts'

/** Gives nothing if the handlers finished at once, so that those cost no promise and no timer. */
export type Handle = (attempt: Attempt) => Promise<void> | undefined

export interface WaitOptions {
  /** The room's other events go on meanwhile. */
  freeLane?: boolean
}

/** Waits for the framework, which is not the handler's time. */
export type Wait = <T>(promise: Promise<T>, options: WaitOptions) => Promise<T>

const running = new AsyncLocalStorage<Attempt | undefined>()

/** One try at one event, as its handlers have it: a signal, a time limit, draft state, and keys that make effects land once. */
export class Attempt {
  /** Called for each text that the handlers post. */
  onPost: (() => void) | undefined
  /** What the handlers' questions were answered with. */
  readonly answers: Message[] = []
  readonly #time: TimeLimit
  #isOver = false
  #isTimed = true
  #isAsync = false
  #controller: AbortController | undefined
  #abortReason: unknown
  #fail: ((reason: unknown) => void) | undefined
  #handler = ''
  #timeout = 0
  #ordinals: Map<string, number> | undefined
  #drafts: Map<string, DraftValues> | undefined
  #steps: StoredValues | undefined

  constructor(
    private readonly needs: Needs<'clock' | 'database' | 'signal'>,
    readonly entry: Entry,
    readonly wait: Wait,
  ) {
    this.#time = new TimeLimit(needs.clock, () => {
      const reason = `The handler ${this.#handler} took longer than ${this.#timeout / 1_000} s.`
      this.abort(
        new SwitchAgentsError('handler_timeout', reason, 'Give it a longer `timeout`, or find where it hangs.'),
      )
    })
  }

  /**
   * The try whose handler is calling, if it is one of the agent with this `signal`. A callback that outlives a
   * finished handler has none; an aborted handler is refused.
   */
  static current({ signal }: Needs<'signal'>): Attempt | undefined {
    const attempt = running.getStore()
    if (attempt?.needs.signal !== signal) return undefined
    if (attempt.#abortReason) throw attempt.#abortReason
    return attempt.#isOver ? undefined : attempt
  }

  /** Calls `work` as no handler's, so that what it starts does not count as an effect of the event. */
  static outside<T>(work: () => T): T {
    return running.run(undefined, work)
  }

  get isOver(): boolean {
    return this.#isOver
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.#abortReason) this.#controller.abort(this.#abortReason)
    return this.#controller.signal
  }

  /** What earlier tries at this event recorded. */
  get steps(): StoredValues {
    this.#steps ??= new StoredValues(this.needs.database, `steps:${this.entry.id}`)
    return this.#steps
  }

  /** Whether there is anything for `commit` to write. */
  get hasWrites(): boolean {
    return this.#drafts !== undefined || this.#steps !== undefined
  }

  /** Runs the handlers, and calls one of the two once: when they end, or as soon as the try is aborted. */
  run(handle: Handle, onDone: () => void, onError: (error: unknown) => void): void {
    const fail = (error: unknown): void => void (this.#end() && onError(error))
    const succeed = (): void => void (this.#end() && onDone())
    this.#fail = fail
    let result: ReturnType<Handle>
    try {
      result = running.run(this, handle, this)
    } catch (error) {
      fail(error)
      return
    }
    this.#isAsync = result !== undefined
    this.setTimed(this.#isTimed)
    if (result) result.then(succeed, fail)
    else succeed()
  }

  abort(reason: unknown): void {
    if (this.#isOver || this.#abortReason) return
    this.#abortReason = reason
    this.#controller?.abort(reason)
    this.#fail?.(reason)
  }

  /** Starts or stops the handler's clock. */
  setTimed(isTimed: boolean): void {
    this.#isTimed = isTimed
    if (isTimed && this.#isAsync && !this.#isOver) this.#time.run()
    else this.#time.pause()
  }

  /** A handler begins: keys are counted for it, and it gets its own time. */
  enter(handler: string, timeout: number): void {
    if (this.#abortReason) throw this.#abortReason
    this.#handler = handler
    this.#timeout = timeout
    this.#time.reset(timeout)
  }

  /** The same in every try at this event, for the same handler's same effect. */
  nextKey(effect: string): string {
    const prefix = `${this.entry.id} ${this.#handler} ${effect}`
    this.#ordinals ??= new Map()
    const ordinal = this.#ordinals.get(prefix) ?? 0
    this.#ordinals.set(prefix, ordinal + 1)
    return `${prefix} ${ordinal}`
  }

  /** Gives what `make` gave at this point of the event's first try. What `make` writes commits with the record. */
  once<T>(make: () => T): T {
    const key = this.nextKey('once')
    const recorded = this.steps.get<{ value: T }>(key)
    if (recorded) return recorded.value
    return this.needs.database.transaction(() => {
      const value = make()
      this.steps.set(key, { value })
      return value
    })
  }

  /** Skips `work` if an earlier try at this event got its answer. A crash before the answer repeats it. */
  async step<T>(work: () => Promise<T>): Promise<T> {
    const key = this.nextKey('step')
    const recorded = this.steps.get<{ value: T }>(key)
    if (recorded) return recorded.value
    const value = await work()
    this.steps.set(key, { value })
    return value
  }

  /** Calls `work` as this try's, from wherever the handler's context has been taken. */
  within<T>(work: () => T): T {
    return running.run(this, work)
  }

  draft(scope: string): DraftValues {
    this.#drafts ??= new Map()
    const draft = this.#drafts.get(scope) ?? new DraftValues(new StoredValues(this.needs.database, scope))
    this.#drafts.set(scope, draft)
    return draft
  }

  /** Called in the transaction that marks the event done. */
  commit(): void {
    for (const draft of this.#drafts?.values() ?? []) draft.commit()
    this.#steps?.clear()
  }

  /** Says whether the try was still going. */
  #end(): boolean {
    if (this.#isOver) return false
    this.#isOver = true
    this.#time.pause()
    return true
  }
}
