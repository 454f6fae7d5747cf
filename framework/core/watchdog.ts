import type { Stall } from '../store/agent-values.ts'
import type { Needs } from './needs.ts'

/** Says what is making no progress just now. It must be cheap, and read the state rather than trust its owner's logic. */
export type Probe = () => Iterable<Omit<Stall, 'since'>>

export const WATCH_EVERY = 20_000

/** Whatever makes no progress for longer than it should is logged once, counted, and shown by `status` until it moves. */
export class Watchdog {
  readonly #probes: Probe[] = []
  #stalls = new Map<string, Stall>()

  constructor(private readonly needs: Needs<'clock' | 'counters' | 'log' | 'values'>) {
    if (needs.values.get('stalls')) needs.values.delete('stalls')
  }

  get stalls(): Stall[] {
    return [...this.#stalls.values()]
  }

  watch(probe: Probe): void {
    this.#probes.push(probe)
  }

  look(): void {
    const { clock, counters, log, values } = this.needs
    const before = this.#stalls
    const shown = JSON.stringify(this.stalls)
    this.#stalls = new Map()
    for (const { kind, name, cause } of this.#probes.flatMap((probe) => [...probe()])) {
      const key = `${kind} ${name}`
      if (this.#stalls.has(key)) continue
      this.#stalls.set(key, { kind, name, cause, since: before.get(key)?.since ?? clock.now() })
      if (before.has(key)) continue
      counters.stalls++
      log.warn({ [kind]: name }, `stalled: ${cause}`)
    }
    for (const [key, { kind, name }] of before) if (!this.#stalls.has(key)) log.info({ [kind]: name }, 'moving again')
    if (JSON.stringify(this.stalls) !== shown) values.set('stalls', this.stalls)
  }
}
