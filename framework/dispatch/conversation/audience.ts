import type { Needs } from '../../core/needs.ts'
import type { MessageEvent } from '../../store/entry.ts'
import { mentions, namesAtEnds } from '../../switch/messages/mentions.ts'

/** `us`: it names this agent. `other`: it opens with someone else's name, or ends with one and does not name us. */
export type Addressee = 'us' | 'other' | 'nobody'

const ALIAS_KEPT = 10_000

/** Tells whom a message is meant for. Switch's `addressed` says only that this agent is named somewhere in it. */
export class Audience {
  readonly #aliases = new Map<string, { alias: string | undefined; at: number }>()

  constructor(
    private readonly needs: Needs<'client' | 'clock' | 'name'>,
    private readonly roleIn: (room: string) => string | undefined,
  ) {}

  /** Gives `undefined` if that depends on the agent's alias in the room, which `learn` then finds out. */
  of(event: MessageEvent, isSure = false): Addressee | undefined {
    const { room, message, addressed, direct, routed } = event
    if (!message.text.includes('@')) return 'nobody'
    const known = this.#aliases.get(room)
    const own = [this.needs.name, this.roleIn(room), known?.alias].flatMap((name) => name?.toLowerCase() ?? [])
    const { leading, trailing, count } = namesAtEnds(message.text)
    const namesUs = own.some((name) => mentions(message.text, name))
    if (leading.some((name) => own.includes(name)) || (leading.length === 0 && namesUs)) return 'us'
    // Switch found a name of ours in it. If they all stand in front, it is one of those.
    const isByName = addressed && !direct && !routed
    if (isByName && !namesUs && (leading.length === 0 || leading.length === count)) return 'us'
    if (leading.length + trailing.length === 0) return 'nobody'
    const isFresh = known !== undefined && this.needs.clock.monotonic() - known.at < ALIAS_KEPT
    return addressed && !isFresh && !isSure ? undefined : 'other'
  }

  async learn(event: MessageEvent): Promise<Addressee> {
    const { client, clock } = this.needs
    const alias = (await client.participants(event.room)).find(({ id }) => id === client.agentId)?.alias
    this.#aliases.set(event.room, { alias, at: clock.monotonic() })
    return this.of(event, true) as Addressee
  }
}
