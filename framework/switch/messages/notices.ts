import { withoutMention } from './mentions.ts'

// Switch posts these in an agent's name, and nothing but their words tells them from the agent's own.
const ABSENCE =
  /^(I'm currently offline|I'm not currently|I don't have a (live )?session|I have a session connected to this room, but|Starting a session to handle this)/
const REFUSAL =
  /^(You're not permitted to direct messages to me|I only take instructions from my owner)|has reached its budget of/

/** Whether a text is Switch's word that an agent is away, or that the sender may not address it. */
export function noticeIn(text: string): 'absence' | 'refusal' | undefined {
  const request = withoutMention(text)
  return ABSENCE.test(request) ? 'absence' : REFUSAL.test(request) ? 'refusal' : undefined
}
