import type { Core } from '../core/needs.ts'
import { StoredValues } from '../store/store.ts'
import type { Message } from '../switch/messages/events.ts'

/** Tells the agent's own messages in history from everyone else's. Switch never says what its sender id is. */
export class OwnPosts {
  readonly #meta: StoredValues
  #senderId: string | undefined

  constructor(private readonly core: Core) {
    this.#meta = new StoredValues(core.database, 'agent')
    this.#senderId = this.#meta.get('senderId')
  }

  isOwn({ sender }: Message): boolean {
    return sender.id === this.#senderId || (sender.isAgent && sender.name === this.core.name)
  }

  /** Learns the sender id from a post that the outbox sent, which holds where history shows a display name. */
  recognise(messages: Message[]): void {
    if (this.#senderId) return
    const sender = messages.find(({ id }) => this.wasSent(id))?.sender
    if (!sender) return
    this.#senderId = sender.id
    this.#meta.set('senderId', sender.id)
    const { answers } = this.core.client.http
    const lost = 'leases, ledgers and the loop guard, which must tell agents from people'
    if (!sender.isAgent) answers.warn(`${answers.server} gives agents ids of an unknown form. Doing without: ${lost}.`)
  }

  wasSent(messageId: string): boolean {
    return this.core.database.get('SELECT 1 FROM outbox WHERE message_id = ?', messageId) !== undefined
  }
}
