import { type BaseContext, type DailyBudget, dailyBudget } from 'switch-agents'
import type { Tokens } from './answers.ts'
import { replying, tell } from './turn.ts'

/** A turn is an event that calls a model, however often. `Infinity` lifts a limit. */
export interface Limits {
  tokens?: number
  turns?: number
}

export interface DailyLimits {
  /** For the plugin as a whole: 5,000,000 tokens and 1,000 turns. */
  agent?: Limits
  /** For each sender, a person or an agent: 1,000,000 tokens and 200 turns. */
  person?: Limits
  /** The IANA zone whose midnight starts a new day: UTC. */
  timezone?: string
}

type Unit = keyof Limits

/** What one event may still spend, and what it has spent. */
export class Allowance {
  readonly #timezone: string
  readonly #budgets: { whose: string; budget: DailyBudget<Unit> }[]

  constructor(
    private readonly ctx: BaseContext,
    { agent = {}, person = {}, timezone = 'UTC' }: DailyLimits = {},
  ) {
    const budgetOf = (tokens: number, turns: number): DailyBudget<Unit> =>
      dailyBudget(ctx.agent, 'ai/usage', { timezone, limits: { tokens, turns } })
    const sender = replying(ctx)?.sender
    this.#timezone = timezone
    this.#budgets = [{ whose: 'I have reached my', budget: budgetOf(agent.tokens ?? 5_000_000, agent.turns ?? 1_000) }]
    if (!sender) return
    const budget = budgetOf(person.tokens ?? 1_000_000, person.turns ?? 200).for(sender.id)
    this.#budgets.push({ whose: 'You have reached your', budget })
  }

  /** Before each call that is really made. At a limit it says so, and ends the event. */
  async admit(): Promise<void> {
    const { ctx } = this
    const beginTurn = (): string | undefined => {
      const reached = this.#reached('turns') ?? this.#reached('tokens')
      if (!reached) for (const { budget } of this.#budgets) budget.charge({ turns: 1 })
      return reached
    }
    const reached = ctx.once('ai turn', beginTurn) ?? this.#reached('tokens')
    if (!reached) return
    ctx.log.warn({ sender: replying(ctx)?.sender.id }, `the model was not called: ${reached}`)
    await tell(ctx, 'limit', reached)
    ctx.abandon()
  }

  charge(call: string, tokens: Tokens): void {
    this.ctx.once(`ai usage ${call}`, () => {
      for (const { budget } of this.#budgets) budget.charge({ tokens: tokens.input + tokens.output })
    })
  }

  #reached(unit: Unit): string | undefined {
    const spent = this.#budgets.find(({ budget }) => budget.left(unit) === 0)
    return spent && `${spent.whose} daily limit of ${unit}. It starts again at midnight (${this.#timezone}).`
  }
}
