import type { Clock } from '../base/clock.ts'
import { localTime } from '../base/local-time.ts'
import type { Store } from '../store/store.ts'

export type Amounts<Unit extends string> = { [Key in Unit]?: number }

export interface DailyBudgetOptions<Unit extends string> {
  /** The IANA zone whose midnight starts a new day. */
  timezone: string
  /** The most for each unit, such as `{ tokens: 500_000, turns: 100 }`. Undefined is counted without a limit. */
  limits: Amounts<Unit> & { day?: never }
}

export interface DailyBudget<Unit extends string> {
  /** What has been charged since midnight. A unit that has not been charged is missing. */
  readonly today: Amounts<Unit>
  /** The first unit of `limits` that is used up. */
  readonly reached: Unit | undefined
  /** Never below 0, and `Infinity` with no limit. */
  left(unit: Unit): number
  /** Counts even past the limit. A negative amount gives some back. */
  charge(amounts: Amounts<Unit>): void
  /** A separate count with the same limits, such as one person's. */
  for(id: string): DailyBudget<Unit>
}

/** Counts what a day has used, in the store under `key`, so a restart forgets nothing. */
export function dailyBudget<Unit extends string>(
  agent: { store: Store; clock: Clock },
  key: string,
  options: DailyBudgetOptions<Unit>,
): DailyBudget<Unit> {
  const { store, clock } = agent
  const limits: Amounts<Unit> = options.limits
  const currentDay = (): string => localTime(clock.now(), options.timezone).day

  function usedOn(wanted: string): Amounts<Unit> {
    const { day, ...used } = store.get<{ day?: string }>(key) ?? {}
    return day === wanted ? used : {}
  }
  const left = (unit: Unit): number => Math.max(0, (limits[unit] ?? Infinity) - (usedOn(currentDay())[unit] ?? 0))

  return {
    get today() {
      return usedOn(currentDay())
    },
    get reached() {
      return (Object.keys(limits) as Unit[]).find((unit) => left(unit) === 0)
    },
    left,
    charge(amounts) {
      const day = currentDay()
      const used = usedOn(day)
      for (const [unit, amount] of Object.entries(amounts) as [Unit, number | undefined][]) {
        if (amount === undefined) continue
        // JSON would store it as null, and the day's count would start again.
        if (!Number.isFinite(amount)) throw new RangeError(`${amount} ${unit} cannot be charged. Pass a finite number.`)
        used[unit] = (used[unit] ?? 0) + amount
      }
      store.set(key, { ...used, day })
    },
    for: (id) => dailyBudget(agent, `${key}/${id}`, options),
  }
}
