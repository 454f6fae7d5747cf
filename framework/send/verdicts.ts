import type { SwitchErrorCode } from '../base/errors.ts'
import type { SwitchError } from '../switch/wire/refusals.ts'

/** What a failed try means for its post. */
export interface Verdict {
  /**
   * - `refused`: Switch itself said no, so it is not in the room.
   * - `unknown`: it may have landed, and history is asked before anything else is done.
   * - `unsent`: it did not get as far as being considered.
   * - `wait`: Switch is pacing the agent, which is no failure of this post however long it lasts.
   * - `paused`: an earlier `Retry-After` has not passed, so nothing was tried, and nothing is learnt.
   */
  outcome: 'refused' | 'unknown' | 'unsent' | 'wait' | 'paused'
  /** The post is given up at this many failures. Otherwise only time ends its tries. */
  tries?: number
}

// A new member's posts are refused until it has joined. Eight refusals would get the key throttled.
const WHILE_JOINING: Verdict = { outcome: 'refused', tries: 5 }
const REFUSED: Verdict = { outcome: 'refused', tries: 1 }
const UNKNOWN: Verdict = { outcome: 'unknown' }
const UNSENT: Verdict = { outcome: 'unsent' }

const VERDICTS: Record<SwitchErrorCode | 'busy' | 'paused' | 'proxy' | 'proxy_too_large', Verdict> = {
  // Whatever stands in between can answer anything, before or after it has passed the request on.
  proxy: UNKNOWN,
  proxy_too_large: { outcome: 'unknown', tries: 2 },
  not_switch: UNKNOWN,
  no_answer: UNKNOWN,
  server_error: UNKNOWN,
  unexpected_answer: { outcome: 'unknown', tries: 2 },

  unreachable: UNSENT,
  not_connected: UNSENT,
  busy: UNSENT,
  throttled: { outcome: 'wait' },
  paused: { outcome: 'paused' },

  send_failed: WHILE_JOINING,
  not_found: WHILE_JOINING,
  forbidden: WHILE_JOINING,
  blocked: REFUSED,
  conflict: REFUSED,
  no_thread: REFUSED,
  over_budget: REFUSED,
  refused: REFUSED,
  taken_over: REFUSED,
  too_large: REFUSED,
  unauthorized: REFUSED,
  unsupported: REFUSED,
}

export function verdictOn({ code, status, fromProxy }: SwitchError): Verdict {
  if (fromProxy) return VERDICTS[code === 'too_large' ? 'proxy_too_large' : 'proxy']
  if (code === 'throttled' && status !== 429) return status ? VERDICTS.busy : VERDICTS.paused
  return VERDICTS[code]
}
