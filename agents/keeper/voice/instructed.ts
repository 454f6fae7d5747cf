import { messageOf, newId, SwitchAgentsError, sleep } from 'switch-agents'
import type { Provider } from '../api-types.ts'
import { SECOND } from '../time.ts'
import { cueLine, type Direction, directionOf, type Staged } from './cue-lines.ts'
import type { Cue, Voice } from './cues.ts'
import { maySpeak, type Speaker, say } from './den.ts'
import { prepareWindow } from './directions.ts'
import { memoryOf } from './memory.ts'

const PATIENCE = 45 * SECOND
const LOOK_EVERY = 2 * SECOND
/** Stored, so that a keeper which crashed still tells its brain to let go. */
const CLAIM_CUED = 'claimCued'

/** One unbroken time in which the brain should have the role. */
interface Spell {
  over: AbortController
  /** Settles once the brain has the role, or has had its chance. */
  claimed: Promise<unknown>
}

/**
 * The `agent_instructed` mode: the keeper has the lease, and cues a brain in Switch Console to take the role and speak.
 * Its acks are not read. Switch shows whether it has the role, and the den whether it spoke.
 */
export class InstructedVoice implements Voice {
  readonly mode = 'agent'
  #spell: Spell | undefined
  #timesHeard = 0

  constructor(
    private readonly keeper: Speaker,
    private readonly brain: string,
    readonly provider: Provider,
  ) {
    const { agent, config } = keeper
    agent.onStart(() => prepareWindow(keeper).catch(this.#warn))
    agent.on(
      'message',
      ({ sender, room, text }) =>
        // Switch posts a notice in an agent's name when it takes a role.
        sender.isAgent && sender.name === brain && room.id === agent.room(config.den).id && !text.startsWith('🎭'),
      () => void this.#timesHeard++,
    )
  }

  /** A brain with the role answers `@soul` by itself, so mute too takes the role away. */
  step(): void {
    const { agent, lodging, records } = this.keeper
    const stay = lodging.holding
    if (stay && !stay.leaving && !records.story.muted) {
      const over = new AbortController()
      this.#spell ??= {
        over,
        claimed: this.#claim(over.signal).catch((error) => over.signal.aborted || this.#warn(error)),
      }
      return
    }
    this.#spell?.over.abort()
    this.#spell = undefined
    if (!agent.online || !agent.store.get(CLAIM_CUED)) return
    this.#cueRole('RELEASE_SOUL').catch(this.#warn)
    agent.store.set(CLAIM_CUED, false)
  }

  async speak(cue: Cue, held: AbortSignal): Promise<void> {
    this.step()
    // A goodbye from the brain would come after Hermit had gone.
    if (cue.kind === 'depart' || cue.kind === 'question') return say(this.keeper, cue, held)
    if (!this.#spell) return
    const { over, claimed } = this.#spell
    const signal = AbortSignal.any([held, over.signal])
    await claimed
    try {
      await this.#direct(cue, signal)
    } catch (error) {
      if (signal.aborted) return
      await say(this.keeper, cue, signal)
      throw error
    }
  }

  async #claim(signal: AbortSignal): Promise<void> {
    let isCued = false
    await this.#within(signal, async () => {
      const holders = await this.#holders()
      signal.throwIfAborted()
      // The last host's brain may still be letting go, and until then a claim would be refused.
      if (!isCued && holders.every((holder) => holder === this.brain)) {
        isCued = true
        this.keeper.agent.store.set(CLAIM_CUED, true)
        await this.#cueRole('CLAIM_SOUL', signal)
      }
      return holders.includes(this.brain)
    })
  }

  async #direct(cue: Staged, signal: AbortSignal): Promise<void> {
    const { records } = this.keeper
    if (!(await this.#holders()).includes(this.brain)) throw this.#absent('does not hold the soul role')
    if (!maySpeak(this.keeper, cue)) return
    const direction = directionOf(cue, records.host)
    const memory = cue.kind === 'arrive' ? memoryOf(records.story, records.ledger.state.lines) : undefined
    const before = this.#timesHeard
    await this.#post({ ...direction, context: { ...direction.context, memory } }, signal)
    if (!(await this.#within(signal, () => this.#timesHeard > before))) throw this.#absent('did not speak on its cue')
  }

  /** Whether `condition` comes true in the time that a brain is given. */
  async #within(signal: AbortSignal, condition: () => boolean | Promise<boolean>): Promise<boolean> {
    for (let waited = 0; waited < PATIENCE; waited += LOOK_EVERY) {
      if (await condition()) return true
      await sleep(this.keeper.agent.clock, LOOK_EVERY, signal)
    }
    return condition()
  }

  #holders(): Promise<string[]> {
    return this.keeper.agent.role(this.keeper.config.den, 'soul').holders()
  }

  #cueRole(cue: 'CLAIM_SOUL' | 'RELEASE_SOUL', signal?: AbortSignal): Promise<unknown> {
    return this.#post({ cue, context: { role: 'soul', room: this.keeper.config.den } }, signal)
  }

  #post(direction: Direction, signal?: AbortSignal): Promise<unknown> {
    const { agent, config, records } = this.keeper
    const line = cueLine(this.brain, newId('cue', records.now(), agent.random), records.host, direction)
    return agent.room(config.ledger).post(line, { signal })
  }

  #absent(fault: string): SwitchAgentsError {
    const fix = 'Check in Switch Console that it is running, is in both rooms, and lets anyone talk to it.'
    return new SwitchAgentsError('brain_absent', `${this.brain} ${fault}, so Hermit used a built-in line.`, fix)
  }

  readonly #warn = (error: unknown): void => this.keeper.agent.log.warn({ where: 'voice' }, messageOf(error))
}
