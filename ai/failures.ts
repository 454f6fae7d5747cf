import { type Agent, backoff } from 'switch-agents'

/** What the SDK's `APICallError` and the gateway's errors have in common. */
interface ProviderError {
  name?: string
  statusCode?: number
  isRetryable?: boolean
  responseHeaders?: Record<string, string>
  cause?: ProviderError
}

const SHORTEST_WAIT = 1_000
const LONGEST_BACKOFF = 60_000

/** The provider's own words are left out, since some quote the key. */
export function keyFault(error: unknown): string | undefined {
  const { name, statusCode } = (error ?? {}) as ProviderError
  if (name === 'AI_LoadAPIKeyError') return "I have no key for the model's provider."
  if (statusCode === 401 || statusCode === 403) return `The model's provider rejected my key (HTTP ${statusCode}).`
  return undefined
}

/** As for an unknown model, no credit, or a prompt that is too long. */
export function refusalIn(error: unknown): string | undefined {
  const { statusCode = 0 } = (error ?? {}) as ProviderError
  return statusCode >= 400 ? `The model's provider refused my request (HTTP ${statusCode}).` : undefined
}

/** How long to wait after this many failures, or nothing if waiting would not help. */
export function waitAfter(error: unknown, failures: number, { clock, random }: Agent): number | undefined {
  const { isRetryable, responseHeaders, cause } = (error ?? {}) as ProviderError
  if (!isRetryable) return undefined
  const { 'retry-after-ms': ms, 'retry-after': after = '' } = responseHeaders ?? cause?.responseHeaders ?? {}
  const asked = Number(ms) || Number(after) * 1_000 || Date.parse(after) - clock.now() || 0
  return Math.ceil(Math.max(asked, SHORTEST_WAIT, backoff(failures + 1, random, LONGEST_BACKOFF)))
}

export function describeOutage(error: unknown): string {
  const { statusCode } = error as ProviderError
  return statusCode && statusCode >= 400 ? `HTTP ${statusCode}` : 'no answer'
}
