import { type Program, runTurn } from 'switch-agents/brain'
import type { Provider } from '../api-types.ts'
import { HOUR } from '../time.ts'
import type { Cue, Voice } from './cues.ts'
import { maySpeak, type Speaker, say } from './den.ts'
import { prepareWindow } from './directions.ts'
import { memoryOf } from './memory.ts'
import { instructionsOf, promptOf, shorten } from './prompt.ts'

export const BRAINS: Record<Program, { provider: Provider; title: string }> = {
  claude: { provider: 'claude-code', title: 'Claude Code' },
  codex: { provider: 'codex', title: 'Codex' },
  opencode: { provider: 'opencode', title: 'OpenCode' },
}

/** Anyone in the den can make the host's brain work, and the host pays for it. */
const TURNS_AN_HOUR = 30
const TURN_TIMEOUT = '2m'

interface Visit {
  id: string
  over: AbortController
  /** Written ahead of time, because leaving waits for nobody. */
  goodbye?: string
}

/** Speaks through the coding agent on this laptop, one turn at a time. */
export class BorrowedVoice implements Voice {
  readonly mode = 'keeper'
  readonly provider: Provider
  #visit: Visit | undefined
  #queue: Promise<unknown> = Promise.resolve()
  #turnTimes: number[] = []

  constructor(
    private readonly keeper: Speaker,
    private readonly program: Program,
  ) {
    this.provider = BRAINS[program].provider
  }

  step(): void {
    const { stay } = this.keeper.lodging
    if (stay?.id === this.#visit?.id) return
    this.#visit?.over.abort()
    this.#visit = stay && { id: stay.id, over: new AbortController() }
  }

  speak(cue: Cue, held: AbortSignal): Promise<void> {
    this.step()
    const visit = this.#visit
    if (!visit) return Promise.resolve()
    if (cue.kind === 'depart') {
      visit.over.abort()
      const { goodbye } = visit
      return say(this.keeper, cue, held, goodbye && cue.reason === 'bedtime' ? `${goodbye} Good night!` : goodbye)
    }
    const signal = AbortSignal.any([held, visit.over.signal])
    const spoken = this.#queue.then(() => this.#answer(cue, visit, signal))
    this.#queue = spoken.catch(() => {})
    return spoken.catch((error) => {
      if (!signal.aborted) throw error
    })
  }

  async #answer(cue: Cue, visit: Visit, signal: AbortSignal): Promise<void> {
    const { keeper } = this
    if (signal.aborted || !maySpeak(keeper, cue)) return
    const words = await keeper.agent
      .room(keeper.config.den)
      .typing(() => this.#think(cue.kind, cue, signal))
      .catch(async (error) => {
        await say(keeper, cue, signal)
        throw error
      })
    await say(keeper, cue, signal, words)
    if (cue.kind === 'arrive' && !signal.aborted && maySpeak(keeper, cue))
      visit.goodbye = await this.#think('depart', undefined, signal)
  }

  /** Undefined if the brain has had its share of turns, or says nothing. */
  async #think(kind: Cue['kind'], now: Cue | undefined, signal: AbortSignal): Promise<string | undefined> {
    const { agent, config, records } = this.keeper
    const time = agent.clock.monotonic()
    this.#turnTimes = this.#turnTimes.filter((earlier) => time - earlier < HOUR)
    if (this.#turnTimes.length >= TURNS_AN_HOUR) return undefined
    this.#turnTimes.push(time)

    const [folder, role, den] = await Promise.all([
      prepareWindow(this.keeper),
      agent.role(config.den, 'soul').instructions(),
      agent.room(config.den).details(),
    ])
    const { story, ledger, host } = records
    const names = Object.fromEntries(story.friends.map((friend) => [friend.host, friend.profile.display_name]))
    const { text, usage } = await runTurn({
      program: this.program,
      folder,
      model: config.brainModel,
      instructions: instructionsOf(role, den.instructions, BRAINS[this.program].title),
      prompt: promptOf(kind, { host, names, memory: memoryOf(story, ledger.state.lines), now }),
      timeout: TURN_TIMEOUT,
      signal,
    })
    agent.log.debug({ cue: kind, ...usage }, 'the brain has answered')
    return shorten(text) || undefined
  }
}
