import type { LanguageModel } from 'ai'
import { type BaseContext, type Duration, messageOf, milliseconds, newId, SwitchAgentsError } from 'switch-agents'
import { type Answered, type Call, collect, generate, type Model, streamOf, type Tokens } from './answers.ts'
import { describeOutage, keyFault, refusalIn, waitAfter } from './failures.ts'
import { Allowance, type DailyLimits } from './limits.ts'
import { gistOf, LARGEST_STORED, pack, unpack } from './stored.ts'
import { showWorking, signalOf, tell } from './turn.ts'

export interface DurableModelOptions {
  limits?: DailyLimits
  /** How long a provider's outage is waited out: 1h. */
  patience?: Duration
}

/** One request to the provider, as its step stores it. */
type Outcome = { id: string } & ({ answer: string; tokens: Tokens } | { wait: number })

/** A shorter wait is not worth a message. */
const QUIET_WAIT = 15_000

/** The tries that have called a model, by their signals. */
const begun = new WeakSet<AbortSignal>()

/** Makes each call of `model` a step of the event, so that a finished one is never made again. */
export function durableModel<M extends Exclude<LanguageModel, string>>(
  ctx: BaseContext,
  model: M,
  options: DurableModelOptions = {},
): M {
  if (typeof model?.doGenerate !== 'function') {
    const fix = "Pass what a provider gives, such as openai('…') or gateway('…')."
    throw new SwitchAgentsError('bad_model', '`durableModel` needs a model, and a name alone is not one.', fix)
  }
  const inner = model as Model
  const calls = new ModelCalls(ctx, options)
  return {
    specificationVersion: inner.specificationVersion,
    provider: inner.provider,
    modelId: inner.modelId,
    get supportedUrls() {
      return inner.supportedUrls
    },
    doGenerate: (call) => calls.make('generate', call, (signalled) => generate(inner, signalled)),
    doStream: async (call) => streamOf(await calls.make('stream', call, (signalled) => collect(inner, signalled))),
  } satisfies Model as unknown as M
}

class ModelCalls {
  readonly #allowance: Allowance
  readonly #patience: number

  constructor(
    private readonly ctx: BaseContext,
    { limits, patience = '1h' }: DurableModelOptions,
  ) {
    this.#allowance = new Allowance(ctx, limits)
    this.#patience = milliseconds(patience)
  }

  /** A request that met an outage is a step too, so a restart keeps to the provider's `Retry-After`. */
  async make<T>(kind: string, call: Call, request: (call: Call) => Promise<Answered<T>>): Promise<T> {
    const { ctx } = this
    const name = `model ${kind} ${call.responseFormat?.type ?? 'text'} ${gistOf(call.prompt)}`
    const input = pack([call.prompt, call.responseFormat, call.tools])
    const abortSignal = signalOf(ctx, call.abortSignal)
    this.#noteChange(name)
    for (let failures = 0, waited = 0; ; failures++) {
      abortSignal.throwIfAborted()
      const work = (): Promise<Outcome> => this.#request(() => request({ ...call, abortSignal }), failures, waited)
      const outcome = await ctx.step(name, work, { input, maxBytes: LARGEST_STORED })
      if ('answer' in outcome) {
        this.#allowance.charge(outcome.id, outcome.tokens)
        return unpack(outcome.answer)
      }
      waited += outcome.wait
      if (waited > QUIET_WAIT) await tell(ctx, 'outage', "The model's provider is busy or away. I will keep trying.")
      await ctx.step(`wait ${outcome.id}`, () => ctx.sleep(outcome.wait))
    }
  }

  async #request(send: () => Promise<Answered<unknown>>, failures: number, waited: number): Promise<Outcome> {
    const { ctx } = this
    const { agent } = ctx
    await this.#allowance.admit()
    const id = newId('call', agent.clock.now(), agent.random)
    try {
      const { answer, tokens } = await showWorking(ctx, send)
      agent.countModelCall(tokens)
      return { id, answer: pack(answer), tokens }
    } catch (error) {
      ctx.signal.throwIfAborted()
      const fault = keyFault(error)
      if (fault) return this.#giveUp(fault, 'Whoever runs me needs to check the key.')
      const wait = waitAfter(error, failures, agent)
      if (wait === undefined) {
        const refused = refusalIn(error)
        if (!refused) throw error
        return this.#giveUp(refused, 'Whoever runs me can find its reason in my log.', error)
      }
      const outage = `The model's provider is not available (${describeOutage(error)}).`
      if (waited + wait > this.#patience) return this.#giveUp(outage, 'Ask again later.')
      if (failures === 0) ctx.log.warn({ wait }, `${outage} Waiting for it.`)
      return { id, wait }
    }
  }

  /** The event is held for `replay` with no further try. */
  async #giveUp(reason: string, fix: string, cause?: unknown): Promise<never> {
    await tell(this.ctx, reason, `${reason} ${fix}`)
    if (cause) this.ctx.log.warn(`${reason} It said: ${messageOf(cause)}`)
    throw new SwitchAgentsError('model_unavailable', reason, fix, { cause })
  }

  #noteChange(name: string): void {
    const { ctx } = this
    if (begun.has(ctx.signal)) return
    begun.add(ctx.signal)
    if (ctx.once('ai first call', () => name) === name) return
    ctx.log.warn(
      'a model is asked something else than in the last try, which is a new call. Make the prompt in a `ctx.step`.',
    )
  }
}
