import { AsyncLocalStorage } from 'node:async_hooks'
import { SwitchAgentsError } from '../base/errors.ts'
import type { Core } from '../core/needs.ts'
import type { Entry } from '../store/entry.ts'
import { DraftValues, StoredValues } from '../store/store.ts'
import type { Message } from '../switch/messages/events.ts'

/** What a run needs of the dispatcher. */
export interface Turn {
  /** The handler is only waiting, so a crash now is not its doing. */
  rest(): void
  /** Resolves when it is on disk that the handler is running again. */
  resume(): Promise<void>
  /** Lets the room's other events go on. */
  leave(): void
  /** Resolves when the room's lane is this run's again. */
  rejoin(): Promise<void>
}

/** Gives nothing if the handlers finished at once, so that those cost no promise. */
export type Handle = (run: Run) => Promise<void> | undefined

const running = new AsyncLocalStorage<Run | undefined>()

/** One try at one event: its time-out, its draft state, and the keys that make its effects land once. */
export class Run {
  /** Called for each text that the handlers post. */
  onPost: (() => void) | undefined
  /** What the handlers' questions were answered with. */
  readonly answers: Message[] = []
  #isOver = false
  #isTimed = false
  #controller: AbortController | undefined
  #abortReason: unknown
  #reject: ((reason: unknown) => void) | undefined
  #handler = ''
  #ordinals: Map<string, number> | undefined
  #drafts: Map<string, DraftValues> | undefined
  #steps: StoredValues | undefined
  #waits = 0
  #timeout = 0
  #timeLeft = 0
  #timerSetAt = 0
  #cancelTimer: (() => void) | undefined

  constructor(
    private readonly core: Core,
    readonly entry: Entry,
    private readonly turn: Turn,
  ) {}

  /** The run whose handler is calling. A callback that outlives a finished handler has none; an aborted handler is refused. */
  static current(core: Core): Run | undefined {
    const run = running.getStore()
    if (run?.core !== core) return undefined
    if (run.#abortReason) throw run.#abortReason
    return run.#isOver ? undefined : run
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

  /** What earlier runs of this event recorded. */
  get steps(): StoredValues {
    this.#steps ??= new StoredValues(this.core.database, `steps:${this.entry.id}`)
    return this.#steps
  }

  /** Whether there is anything for `commit` to write. */
  get hasWrites(): boolean {
    return this.#drafts !== undefined || this.#steps !== undefined
  }

  /** Runs the handlers, and calls one of the two once: when they end, or as soon as the run is aborted. */
  execute(handle: Handle, onDone: () => void, onError: (error: unknown) => void): void {
    const fail = (error: unknown): void => void (this.#end() && onError(error))
    const succeed = (): void => void (this.#end() && onDone())
    this.#reject = fail
    let result: ReturnType<Handle>
    try {
      if (this.#abortReason) throw this.#abortReason
      result = running.run(this, handle, this)
    } catch (error) {
      fail(error)
      return
    }
    // Handlers that finish at once never need a timer.
    this.#isTimed = result !== undefined
    this.#startTimer()
    if (result) result.then(succeed, fail)
    else succeed()
  }

  abort(reason: unknown): void {
    if (this.#isOver || this.#abortReason) return
    this.#abortReason = reason
    this.#controller?.abort(reason)
    this.#reject?.(reason)
  }

  /** A handler begins: keys are counted for it, and it gets its own time. */
  enter(handler: string, timeout: number): void {
    if (this.#abortReason) throw this.#abortReason
    this.#handler = handler
    this.#timeout = timeout
    this.#timeLeft = timeout
    this.#startTimer()
  }

  /** The same in every run of this event, for the same handler's same effect. */
  nextKey(effect: string): string {
    const prefix = `${this.entry.id} ${this.#handler} ${effect}`
    this.#ordinals ??= new Map()
    const ordinal = this.#ordinals.get(prefix) ?? 0
    this.#ordinals.set(prefix, ordinal + 1)
    return `${prefix} ${ordinal}`
  }

  once<T>(make: () => T): { value: T; isRerun: boolean } {
    const key = this.nextKey('once')
    const recorded = this.steps.get<{ value: T }>(key)
    if (recorded) return { value: recorded.value, isRerun: true }
    return this.core.database.transaction(() => {
      const value = make()
      this.steps.set(key, { value })
      return { value, isRerun: false }
    })
  }

  /** Skips `work` if an earlier run of this event got its answer. A crash before the answer repeats it. */
  async step<T>(work: () => Promise<T>): Promise<T> {
    const key = this.nextKey('step')
    const recorded = this.steps.get<{ value: T }>(key)
    if (recorded) return recorded.value
    const value = await work()
    this.steps.set(key, { value })
    return value
  }

  /** Calls `work` as this run's, from wherever the handler's context has been taken. */
  within<T>(work: () => T): T {
    return running.run(this, work)
  }

  draft(scope: string): DraftValues {
    this.#drafts ??= new Map()
    const draft = this.#drafts.get(scope) ?? new DraftValues(new StoredValues(this.core.database, scope))
    this.#drafts.set(scope, draft)
    return draft
  }

  /** Called in the transaction that marks the event done. */
  commit(): void {
    for (const draft of this.#drafts?.values() ?? []) draft.commit()
    this.#steps?.clear()
  }

  /** Waits for the framework, which is not the handler's time. With `freeLane` the room goes on meanwhile. */
  async wait<T>(promise: Promise<T>, { freeLane = false } = {}): Promise<T> {
    if (this.#waits++ === 0) {
      if (this.#cancelTimer) this.#timeLeft -= this.core.clock.monotonic() - this.#timerSetAt
      this.#cancelTimer?.()
      this.#cancelTimer = undefined
      this.turn.rest()
    }
    if (freeLane) this.turn.leave()
    try {
      return await promise
    } finally {
      if (freeLane && !this.#isOver) await this.turn.rejoin()
      this.#waits--
      if (!this.#isOver) await this.turn.resume()
      this.#startTimer()
    }
  }

  /** Says whether the run was still going. */
  #end(): boolean {
    if (this.#isOver) return false
    this.#isOver = true
    this.#cancelTimer?.()
    return true
  }

  #startTimer(): void {
    if (!this.#isTimed || this.#isOver || this.#waits > 0) return
    this.#cancelTimer?.()
    this.#timerSetAt = this.core.clock.monotonic()
    this.#cancelTimer = this.core.clock.after(Math.max(1, this.#timeLeft), () => {
      const reason = `The handler ${this.#handler} took longer than ${this.#timeout / 1_000} s.`
      this.abort(
        new SwitchAgentsError('handler_timeout', reason, 'Give it a longer `timeout`, or find where it hangs.'),
      )
    })
  }
}
