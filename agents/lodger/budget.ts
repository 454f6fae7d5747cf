import { type Clock, type DailyBudget, dailyBudget, type Store, SwitchAgentsError, z } from 'switch-agents'
import type { Usage } from 'switch-agents/brain'
import type { Config } from './config.ts'
import { HOUR } from './time.ts'

/** `usd` is missing until a brain reports a cost. */
const Amount = z.object({ tokens: z.number(), usd: z.number().optional() })
export const Spend = z.object({ today: Amount.extend({ turns: z.number() }), lastHour: Amount })
export type Spend = z.output<typeof Spend>
type Amount = z.output<typeof Amount>

type Charge = Amount & { at: number }

export function sum(amounts: Amount[]): Amount {
  const costs = amounts.flatMap(({ usd }) => usd ?? [])
  const total = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0)
  return { tokens: total(amounts.map(({ tokens }) => tokens)), usd: costs.length > 0 ? total(costs) : undefined }
}

const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`

export function describeAmount({ tokens, usd }: Amount): string {
  const counted = `${tokens.toLocaleString('en-US')} tokens`
  return usd === undefined ? counted : `${dollars(usd)} (${counted})`
}

export function describeSpend({ today, lastHour }: { today: Amount; lastHour: Amount }): string {
  return `${describeAmount(today)} today, ${describeAmount(lastHour)} in the last hour`
}

/** What the day's turns have used. A turn counts from its start, so one that crashes the process is counted too. */
export class Budget {
  readonly #daily: DailyBudget<'usd' | 'tokens' | 'turns'>

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly config: Pick<Config, 'budget' | 'timezone'>,
  ) {
    // Version 0.1 kept the day and the last hour in one value.
    const old = store.get<{ day: string; today?: Spend['today']; recent: Charge[] }>('spend')
    if (old?.today) {
      store.set('recentSpend', old.recent)
      store.set('spend', { day: old.day, ...old.today })
    }
    const { usd, tokens, turns } = config.budget
    this.#daily = dailyBudget({ store, clock }, 'spend', { timezone: config.timezone, limits: { usd, tokens, turns } })
  }

  get spend(): Spend {
    return { today: { tokens: 0, turns: 0, ...this.#daily.today }, lastHour: sum(this.#recent()) }
  }

  /** The limit that has been reached today, if any. */
  get reached(): string | undefined {
    const { usd, tokens = 0, turns } = this.config.budget
    const unit = this.#daily.reached
    return (
      unit &&
      { usd: dollars(usd), tokens: describeAmount({ tokens }), turns: `${turns} turn${turns === 1 ? '' : 's'}` }[unit]
    )
  }

  get usdLeft(): number {
    return this.#daily.left('usd')
  }

  refusal(): SwitchAgentsError | undefined {
    const { reached } = this
    if (!reached) return undefined
    const fix = `I start again at midnight (${this.config.timezone}). Commands and reminders still work.`
    return new SwitchAgentsError('over_budget', `I have reached my daily budget of ${reached}.`, fix)
  }

  beginTurn(): void {
    const refusal = this.refusal()
    if (refusal) throw refusal
    this.#daily.charge({ turns: 1 })
  }

  charge({ inputTokens, outputTokens, costUsd }: Usage): void {
    const amount = { tokens: inputTokens + outputTokens, usd: costUsd }
    this.#daily.charge(amount)
    this.store.set('recentSpend', [...this.#recent(), { ...amount, at: this.clock.now() }])
  }

  #recent(): Charge[] {
    return this.store.get<Charge[]>('recentSpend')?.filter(({ at }) => this.clock.now() - at < HOUR) ?? []
  }
}
