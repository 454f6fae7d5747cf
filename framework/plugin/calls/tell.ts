import type { Targets, Told } from '../../api/switch-calls.ts'
import { SwitchAgentsError } from '../../base/errors.ts'
import type { Needs } from '../../core/needs.ts'
import { Attempt } from '../../dispatch/attempt.ts'
import { defusePings, isRoomWide } from '../../send/pings.ts'
import { toMessage } from '../../switch/messages/history.ts'
import { asPlainText } from '../../switch/messages/lines.ts'
import { SwitchError } from '../../switch/wire/refusals.ts'
import type { Notes } from './effect.ts'

/** How far the agent's idea of the server's time may be ahead. */
const SLACK = 5_000
const LOOK_BACK = 200

export interface Telling {
  names: string[]
  roles: string[]
  body: string
  /** As Switch stores it. */
  whole: string
  thread: string | undefined
}

export function toTelling(targets: Targets, text: string, thread: string | undefined, longest: number): Telling {
  const bare = (given: string[] = []): string[] => [given].flat().map((name) => name.replace(/^@/, ''))
  const [names, roles] = [bare(targets.names), bare(targets.roles)]
  const all = [...names, ...roles]
  if (all.length === 0 || all.some(isRoomWide)) {
    const fix = "Give `{ names }` or `{ roles }`. For the whole room, use `post` with `mention: 'channel'`."
    throw new SwitchError('refused', 'A targeted message is for particular agents, people or roles.', fix)
  }
  if (typeof text !== 'string' || text.trim() === '') {
    throw new SwitchAgentsError('empty_post', 'There is nothing to post.', 'Give a text that is not blank.')
  }
  // Switch refuses a lone surrogate, which the round trip through UTF-8 replaces.
  const body = asPlainText(defusePings(Buffer.from(text).toString()))
  const whole = [...all.map((name) => `@${name}`), body].join(' ')
  if (whole.length <= longest) return { names, roles, body, whole, thread }
  const reason = `A targeted message is not split, and this one is over ${longest} characters.`
  throw new SwitchError('too_large', reason, 'Shorten it, or use `post` with `mention`.')
}

export async function tell(
  needs: Needs<'client' | 'name' | 'serverClock' | 'signal'>,
  room: string,
  telling: Telling,
  notes: Notes<{ whole: string; at: number }>,
): Promise<Told> {
  const { client, name, serverClock } = needs
  const { earlier } = notes
  if (earlier) {
    const { entries } = await client.history(room, { limit: LOOK_BACK })
    const landed = entries
      .filter(({ kind, timestamp }) => kind === 'message' && timestamp >= earlier.at - SLACK)
      .map(toMessage)
      .findLast(({ sender, text }) => sender.isAgent && sender.name === name && text === earlier.whole)
    if (landed) return { id: landed.id, statuses: {} }
  }
  notes.write({ whole: telling.whole, at: serverClock.now() })
  Attempt.current(needs)?.onPost?.()
  return client.tell(room, telling)
}
