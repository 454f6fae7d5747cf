import { type Clock, type DailyBudget, dailyBudget, isWithinHours, localTime, type Store } from 'switch-agents'
import type { Config } from './config.ts'
import type { Rest } from './views.ts'

/** Ends a cycle because the crab may not call its model now. */
export class Resting extends Error {}

/** Whether the crab may call its model: the pause switch, quiet hours and the day's tokens. */
export class Allowance {
  readonly #budget: DailyBudget<'tokens'>
  #spentOn: string | undefined

  constructor(
    private readonly config: Pick<Config, 'dailyTokens' | 'quietHours' | 'timezone'>,
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    const limits = { tokens: config.dailyTokens || undefined }
    this.#budget = dailyBudget({ store, clock }, 'spend', { timezone: config.timezone, limits })
  }

  get local(): { day: string; time: string } {
    return localTime(this.clock.now(), this.config.timezone)
  }

  get tokens(): number {
    return this.#budget.today.tokens ?? 0
  }

  get rest(): Rest | undefined {
    if (this.store.get('paused')) return 'paused'
    if (this.#spentOn === this.local.day) return 'spent'
    return isWithinHours(this.clock.now(), this.config.timezone, this.config.quietHours) ? 'quiet' : undefined
  }

  /** Charges the most that a call may cost before it is made, so a crash spends nothing unseen. */
  reserve(most: number): (actual: number) => void {
    const { day } = this.local
    if (!this.rest && most > this.#budget.left('tokens')) this.#spentOn = day
    if (this.rest) throw new Resting(this.rest)
    this.#budget.charge({ tokens: most })
    return (actual) => this.#budget.charge({ tokens: this.local.day === day ? actual - most : actual })
  }
}
