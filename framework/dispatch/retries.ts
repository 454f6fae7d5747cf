import type { RetryOptions } from '../api/agent.ts'
import { backoff, type Random } from '../base/clock.ts'
import { milliseconds } from '../base/duration.ts'
import { ConfigError, hasCode } from '../base/errors.ts'

export interface RetryPolicy {
  attempts: number
  /** The first wait and the longest, in milliseconds. Without them, tries follow within seconds. */
  waits?: { first: number; longest: number }
}

export const USUAL_RETRIES: RetryPolicy = { attempts: 3 }
const LONGEST_WAIT = 600_000

export function retryPolicy({
  attempts = USUAL_RETRIES.attempts,
  backoff,
  maxBackoff,
}: RetryOptions = {}): RetryPolicy {
  if (!Number.isInteger(attempts) || attempts < 1) {
    throw new ConfigError('bad_handler', `\`retry.attempts\` cannot be ${attempts}.`, 'Give a whole number from 1.')
  }
  if (backoff === undefined) return { attempts }
  const first = milliseconds(backoff)
  return { attempts, waits: { first, longest: milliseconds(maxBackoff ?? Math.max(first, LONGEST_WAIT)) } }
}

/** How long to wait after try number `tries` has thrown `error`. Nothing, if the event is now a dead letter. */
export function retryIn(
  { attempts, waits }: RetryPolicy,
  tries: number,
  error: unknown,
  random: Random,
): number | undefined {
  // Another try would only pay for the step again, or meet the same refusal.
  if (tries >= attempts || hasCode(error, 'bad_step', 'model_unavailable')) return undefined
  if (!waits) return backoff(tries + 1, random)
  return Math.min(waits.longest, waits.first * 2 ** (tries - 1) * (1 + random() / 10))
}
