import type { MessageContext } from '../../framework/api/contexts.ts'
import type { PostOptions } from '../../framework/api/room.ts'
import type { Heard, Player } from './player.ts'
import type { Scratch } from './scratch.ts'
import type { Turn } from './turn.ts'

/** The person at the terminal. */
export interface Person {
  agrees(question: string): Promise<boolean>
  tell(text: string): void
}

/** Two running agents in the scratch room: the caller speaks, and the helper answers. */
export class Play {
  /** Switch has let the caller address the helper. */
  canMention = false

  constructor(
    readonly scratch: Scratch,
    readonly room: string,
    readonly caller: Player,
    readonly helper: Player,
    readonly person: Person | undefined,
  ) {}

  /** A text that no other message of this run has. */
  text(words: string, { mention = false } = {}): string {
    const { texts } = this.scratch
    const text = `${mention ? `@${this.helper.name} ` : ''}Check ${texts.size}: ${words}`
    texts.add(text)
    return text
  }

  async post(turn: Turn, text: string, options?: PostOptions, player = this.caller): Promise<string> {
    const posting = player.agent.room(this.room).post(text, { ...options, signal: turn.signal })
    return (await turn.wait('Switch to take a post', posting)).id
  }

  hears(turn: Turn, player: Player, text: string, what: string): Promise<Heard> {
    return turn.until(`${what} to reach ${player.name}`, () => player.heard.find((heard) => heard.text === text))
  }

  /** The caller posts, and the helper hears it as an event. A check of history can get there first, but not twice. */
  async sendLive(
    turn: Turn,
    words: string,
    { mention = false, react }: { mention?: boolean; react?: (ctx: MessageContext) => Promise<unknown> } = {},
  ): Promise<Heard> {
    for (let tries = 0; tries < 2; tries++) {
      const text = this.text(words, { mention })
      if (react) this.helper.reactions.set(text, async (ctx) => ctx.recovered || react(ctx))
      await this.post(turn, text)
      const heard = await this.hears(turn, this.helper, text, 'a message')
      if (!heard.recovered) return heard
    }
    throw new Error(`No event came by ${this.helper.transport}: two messages were found only in history.`)
  }
}
