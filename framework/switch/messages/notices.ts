import type { Message } from './events.ts'
import { readLine } from './lines.ts'
import { withoutMention } from './mentions.ts'
import { isPerson } from './senders.ts'

// Switch posts these in an agent's name, and nothing but their words tells them from the agent's own.
const ABSENCE =
  /^(I'm currently offline|I'm not currently|I'm not in an active session|I read room messages asynchronously|I don't have a (live )?session|I have a session connected to this room, but|Starting a session to handle this)/
const REFUSAL =
  /^(You're not permitted to direct messages to me|I only take instructions from my owner)|has reached its budget of/
// An agent is made to say one of these when it joins a room.
const GREETING =
  /^(Hey|Hi|Hello)( there)?! .*(@\S+ (if you need me|to get my attention|when you need me|and I'll jump in|anytime|to loop me in|to get started|me when you're ready)\.|— how can I help\?)$/

/** Whether a text is Switch's word that an agent is away, or that the sender may not address it. */
export function noticeIn(text: string): 'absence' | 'refusal' | undefined {
  const request = withoutMention(text)
  return ABSENCE.test(request) ? 'absence' : REFUSAL.test(request) ? 'refusal' : undefined
}

/** Whether a person or an agent said this, as opposed to a protocol's line or a notice of Switch's. */
export function isSpoken(message: Pick<Message, 'text' | 'sender'>): boolean {
  const { text, sender } = message
  if (!sender.isAgent) return isPerson(sender)
  const isGreeting = text.length < 200 && text.includes(sender.name) && GREETING.test(text)
  return !isGreeting && !readLine(message) && !noticeIn(text)
}
