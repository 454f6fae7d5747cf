import { SwitchAgentsError } from '../../framework/base/errors.ts'
import type { Person, StandIn } from '../server/index.ts'
import { isSpeech } from './messages.ts'

/** Answers the room's newest approval that has `title` in it: by its card if it has one, and otherwise in its thread. */
export function answerApproval(
  standIn: StandIn,
  person: Person,
  room: string,
  button: 'approve' | 'deny',
  title: string | RegExp = '',
): void {
  const fits = (text: string): boolean => (typeof title === 'string' ? text.includes(title) : text.search(title) >= 0)
  const cards = standIn.cards(room).filter((card) => fits(card.title) || fits(card.detail ?? ''))
  const posts = standIn.messages(room).filter((post) => isSpeech(post) && post.sender.startsWith('@switch-agent-'))
  const question = posts.findLast(({ body }) => fits(body) && /\byes or no\b/i.test(body))
  // A card that is closed can still be pressed, to no effect.
  const card = cards.findLast(({ state }) => state === 'open') ?? (question ? undefined : cards.at(-1))
  if (card) {
    person.join(room)
    person.press(card.id, button)
  } else if (question) {
    person.say(room, button === 'approve' ? 'yes' : 'no', { thread: question.thread ?? question.id })
  } else {
    throw new SwitchAgentsError(
      'nothing_to_approve',
      `No agent has asked for an approval${title ? ` of "${title}"` : ''} in ${room}.`,
      "Name the `room`, `advance` until it is asked, or see the agent's `logs`.",
    )
  }
}
