import type { Clock } from '../framework/base/clock.ts'
import { type Duration, milliseconds } from '../framework/base/duration.ts'
import { SwitchAgentsError } from '../framework/base/errors.ts'

interface Timer {
  due: number
  order: number
  /** Unset once cancelled. */
  callback: (() => void) | undefined
}

const NOON_ON_A_MONDAY = Date.UTC(2026, 0, 5, 12)

const firesBefore = (a: Timer, b: Timer): boolean => a.due < b.due || (a.due === b.due && a.order < b.order)

// Node runs a tick queued from a microtask only once no microtask is left, and it costs far less than setImmediate.
const drainMicrotasks = (): Promise<void> => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)))
const turnEventLoop = (): Promise<void> => new Promise((resolve) => setImmediate(resolve))

/** A clock that moves only when told to. Timers fire in time order, and in the order they were set on a tie. */
export class VirtualClock implements Clock {
  readonly #start: number
  readonly #heap: Timer[] = []
  #elapsed = 0
  #timersSet = 0
  #timersFired = 0

  constructor(start: number = NOON_ON_A_MONDAY) {
    this.#start = start
  }

  now(): number {
    return Math.floor(this.#start + this.#elapsed)
  }

  monotonic(): number {
    return this.#elapsed
  }

  after(ms: number, callback: () => void): () => void {
    const timer: Timer = { due: this.#elapsed + Math.max(ms, 0), order: this.#timersSet++, callback }
    this.#push(timer)
    return () => {
      timer.callback = undefined
    }
  }

  /** Moves time forward, firing every timer that falls due on the way. */
  async advance(duration: Duration): Promise<void> {
    const end = this.#elapsed + milliseconds(duration)
    await drainMicrotasks()
    while (this.#nextDue() <= end) await this.#fireNext()
    this.#elapsed = Math.max(this.#elapsed, end)
  }

  /** Moves time forward until `promise` settles, and no further. */
  async run<T>(promise: Promise<T>, limit: Duration = '1h'): Promise<T> {
    const end = this.#elapsed + milliseconds(limit)
    let settled = false
    const settle = (): void => {
      settled = true
    }
    promise.then(settle, settle)
    await drainMicrotasks()
    while (!settled && this.#nextDue() <= end) await this.#fireNext()
    if (settled) return promise
    if (this.#heap.length === 0) {
      throw new SwitchAgentsError(
        'clock_idle',
        'The promise is still pending and the virtual clock has no timer left.',
        'Await real input and output before run(), and check that something settles the promise.',
      )
    }
    throw new SwitchAgentsError(
      'clock_limit',
      `The promise is still pending after ${typeof limit === 'number' ? `${limit}ms` : limit} of virtual time.`,
      'Check what it waits for, or give run() a longer limit.',
    )
  }

  /** NaN with no timer left, so that it is within no limit, not even an infinite one. */
  #nextDue(): number {
    while (this.#heap[0] && !this.#heap[0].callback) this.#pop()
    return this.#heap[0]?.due ?? Number.NaN
  }

  #fireNext(): Promise<void> {
    const timer = this.#pop()
    this.#elapsed = Math.max(this.#elapsed, timer.due)
    timer.callback?.()
    // A rare full turn lets Ctrl-C and a test's time-out interrupt a long run.
    return ++this.#timersFired % 4096 === 0 ? turnEventLoop() : drainMicrotasks()
  }

  #push(timer: Timer): void {
    const heap = this.#heap
    let at = heap.length
    while (at > 0) {
      const parent = heap[(at - 1) >> 1] as Timer
      if (!firesBefore(timer, parent)) break
      heap[at] = parent
      at = (at - 1) >> 1
    }
    heap[at] = timer
  }

  #pop(): Timer {
    const heap = this.#heap
    const first = heap[0] as Timer
    const last = heap.pop() as Timer
    if (heap.length === 0) return first
    let at = 0
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && firesBefore(heap[child + 1] as Timer, heap[child] as Timer)) child++
      if (!firesBefore(heap[child] as Timer, last)) break
      heap[at] = heap[child] as Timer
      at = child
    }
    heap[at] = last
    return first
  }
}
