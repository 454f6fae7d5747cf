/** A set of callbacks. One that throws is reported and harms neither the others nor the caller. */
export class Listeners<Args extends unknown[] = []> {
  readonly #callbacks = new Set<(...args: Args) => unknown>()

  constructor(private readonly onError: (error: unknown) => void) {}

  get size(): number {
    return this.#callbacks.size
  }

  /** Returns a function that removes the callback. */
  add(callback: (...args: Args) => unknown): () => void {
    this.#callbacks.add(callback)
    return () => this.#callbacks.delete(callback)
  }

  emit(...args: Args): void {
    for (const callback of [...this.#callbacks]) {
      try {
        const result = callback(...args)
        if (result instanceof Promise) result.catch(this.onError)
      } catch (error) {
        this.onError(error)
      }
    }
  }
}
