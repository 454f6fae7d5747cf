import type { Needs } from '../core/needs.ts'
import { StoredValues } from '../store/store.ts'
import type { Message, SwitchEvent } from '../switch/messages/events.ts'
import { mentions } from '../switch/messages/mentions.ts'

interface Admission {
  at: number
  /** The room is a direct chat. */
  direct: boolean
  /** The room sends this agent whatever names nobody else. */
  isMainAgent?: boolean
}

type LiveMessage = Extract<SwitchEvent, { kind: 'message' }>

const needsNoMention = ({ direct, isMainAgent }: Admission, text: string): boolean =>
  direct || (isMainAgent === true && !text.includes('@'))

const LATELY = 24 * 3_600_000
const REFRESH_AFTER = 3_600_000

/** A message from history has no `addressed` flag, so this remembers whom Switch has lately let through. */
export class Addressing {
  readonly #stored: StoredValues
  readonly #admitted: Map<string, Admission>

  constructor(
    private readonly needs: Needs<'client' | 'database' | 'name' | 'serverClock'>,
    /** The role that the agent holds in a room, if any. */
    private readonly roleIn: (room: string) => string | undefined,
  ) {
    this.#stored = new StoredValues(needs.database, 'admitted')
    this.#admitted = new Map(this.#stored.entries<Admission>())
  }

  /** Learns from Switch's verdict on a live message. */
  observe({ room, message: { sender, text }, addressed, routed, ...event }: LiveMessage): void {
    if (!addressed && this.#admitted.size === 0) return
    const key = `${room} ${sender.id}`
    const known = this.#admitted.get(key)
    if (!addressed) {
      if (known && (needsNoMention(known, text) || mentions(text, this.needs.name))) this.#forget(key)
      return
    }
    const at = this.needs.serverClock.now()
    const admission = { at, direct: event.direct === true, isMainAgent: routed === 'main_agent' || known?.isMainAgent }
    const isSame = known?.direct === admission.direct && known.isMainAgent === admission.isMainAgent
    if (isSame && Math.abs(at - known.at) < REFRESH_AFTER) return
    this.#admitted.set(key, admission)
    this.#stored.set(key, admission)
  }

  isDirect(room: string, { sender }: Message): boolean {
    return this.#admitted.get(`${room} ${sender.id}`)?.direct === true
  }

  /** Gives a judge for these recovered messages, having asked Switch only what they make necessary. */
  async judge(room: string, messages: Message[]): Promise<(message: Message) => 'mention' | 'unconfirmed' | 'message'> {
    const { client, name } = this.needs
    const mayNameAlias = messages.some(({ text }) => text.includes('@') && !mentions(text, name))
    const alias = mayNameAlias
      ? (await client.participants(room)).find(({ id }) => id === client.agentId)?.alias
      : undefined
    const names = [name, alias, this.roleIn(room)].filter((known) => known !== undefined)
    const namesUs = ({ text }: Message): boolean => names.some((known) => mentions(text, known))
    const isOpen = messages.some(namesUs) && (await client.isOpenToAnyone())
    return (message) => {
      const admission = this.#admitted.get(`${room} ${message.sender.id}`)
      const isAdmitted = admission !== undefined && this.needs.serverClock.now() - admission.at < LATELY
      if (namesUs(message)) return isOpen || isAdmitted ? 'mention' : 'unconfirmed'
      return isAdmitted && needsNoMention(admission, message.text) ? 'mention' : 'message'
    }
  }

  prune(): void {
    for (const [key, { at }] of this.#admitted) if (this.needs.serverClock.now() - at > LATELY) this.#forget(key)
  }

  #forget(key: string): void {
    this.#admitted.delete(key)
    this.#stored.delete(key)
  }
}
