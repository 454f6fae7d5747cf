import { SwitchAgentsError, type SwitchErrorCode } from '../../base/errors.ts'

export interface SwitchErrorDetails {
  status?: number
  /** Switch's own code, where its answer had one. */
  serverCode?: string
  /** How long Switch asked us to wait, in milliseconds. */
  retryAfter?: number
  /** The answer came from something between the agent and Switch. */
  fromProxy?: boolean
  cause?: unknown
}

/** A call to Switch that was refused or got no answer. */
export class SwitchError extends SwitchAgentsError {
  override readonly name: string = 'SwitchError'
  declare readonly code: SwitchErrorCode
  readonly status: number | undefined
  readonly serverCode: string | undefined
  readonly retryAfter: number | undefined
  readonly fromProxy: boolean

  constructor(code: SwitchErrorCode, reason: string, fix: string, details: SwitchErrorDetails = {}) {
    super(code, reason, fix, details.cause === undefined ? undefined : { cause: details.cause })
    this.status = details.status
    this.serverCode = details.serverCode
    this.retryAfter = details.retryAfter
    this.fromProxy = details.fromProxy ?? false
  }

  /** The request may have been carried out although it failed. */
  get uncertain(): boolean {
    return this.fromProxy || ['no_answer', 'server_error', 'not_switch', 'unexpected_answer'].includes(this.code)
  }

  /** The same request may well succeed later. */
  get transient(): boolean {
    return ['no_answer', 'server_error', 'not_switch', 'unreachable', 'throttled', 'not_connected'].includes(this.code)
  }
}

const field = (value: unknown, name: string): unknown => (value as Record<string, unknown> | null)?.[name]

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Switch's error bodies are plain text, or a `detail` that is a string, an object or a list of validation faults. */
function explain(detail: unknown): string {
  if (typeof detail === 'string') return detail.trim().slice(0, 300)
  if (Array.isArray(detail)) {
    return detail.map((fault) => `${[field(fault, 'loc')].flat().join('.')}: ${field(fault, 'msg')}`).join('; ')
  }
  const sentences = ['message', 'remedy'].map((name) => field(detail, name)).filter((part) => typeof part === 'string')
  return sentences.join(' ') || JSON.stringify(detail).slice(0, 300)
}

const ADVICE: Record<number, [SwitchErrorCode, string]> = {
  401: ['unauthorized', 'Check that the key or token is current and was issued by this server.'],
  403: ['forbidden', 'Check that the agent is a member of the room and has the right to do this.'],
  404: ['not_found', 'Check that it still exists; `switch-agents bootstrap` makes what is missing.'],
  409: ['conflict', 'Check what else is using this name or connection.'],
  410: ['unsupported', 'Remove the `transport` setting, so that the right one is detected.'],
  413: ['too_large', 'Send less at once.'],
  429: ['throttled', 'Wait, then try again.'],
  503: ['throttled', 'Wait, then try again.'],
}

// Some causes have no status or code of their own, and are told apart by Switch's words.
const BY_WORDS: [RegExp, SwitchErrorCode, string][] = [
  [
    /Failed to send message/,
    'send_failed',
    'The agent may not have finished joining the room, or the post is too large.',
  ],
  [/blocked by Switch Trust/, 'blocked', "Reword it, or ask the workspace's admin about its guardrails."],
  [/thread_id not found in room/, 'no_thread', "Give the id of one of this room's messages."],
]

export function causeIn(words: string): [SwitchErrorCode, string] | undefined {
  const found = BY_WORDS.find(([pattern]) => pattern.test(words))
  return found && [found[1], found[2]]
}

function causeOf(status: number, serverCode: unknown, said: string): [SwitchErrorCode, string] {
  if (serverCode === 'taken_over') return ['taken_over', TAKEN_OVER_FIX]
  if (status === 429 && /reached its budget/.test(said)) {
    return ['over_budget', "Have the workspace's admin raise the budget, or wait for its next period."]
  }
  const otherwise: [SwitchErrorCode, string] =
    status >= 500
      ? ['server_error', "Try again, and look at the server's log if it lasts."]
      : ['refused', 'Correct the request.']
  return causeIn(said) ?? ADVICE[status] ?? otherwise
}

/** The routes for cards refuse with `{ code: 'NOT_FOUND', message }`. */
const isCardRefusal = (json: unknown): boolean =>
  /^[A-Z_]+$/.test(String(field(json, 'code'))) && typeof field(json, 'message') === 'string'

/** Switch's own errors are JSON with a `detail`, or JSON-RPC, but for a rejected key and a crash. */
export function isFromSwitch(status: number, body: string): boolean {
  const json = parseJson(body)
  if (isCardRefusal(json)) return true
  if (json !== undefined) return field(json, 'detail') !== undefined || field(json, 'jsonrpc') !== undefined
  return status === 401
    ? /^(Invalid|Missing|API key expired)\b/.test(body)
    : status === 500 && body === 'Internal Server Error'
}

const PROXY_ADVICE: Record<number, [SwitchErrorCode, string]> = {
  413: [
    'too_large',
    "Send less at once, or raise the proxy's limit on a request's size (nginx: client_max_body_size).",
  ],
  429: ['throttled', "Wait, or raise the proxy's rate limit."],
  503: ['throttled', 'Check that Switch is running behind it.'],
}

/** The error for an answer that is neither a success nor Switch's. */
export function proxyError(what: string, status: number, body: string, retryAfter?: number): SwitchError {
  const words = /^\s*</.test(body) ? (/<title>([^<]*)/i.exec(body)?.[1] ?? '') : body
  const said = words.replace(/\s+/g, ' ').trim().slice(0, 120).replace(`${status} `, '')
  const otherwise: [SwitchErrorCode, string] =
    status >= 500
      ? ['server_error', "Check that Switch is running behind it, and look at the proxy's log."]
      : [status === 404 && body === '' ? 'not_found' : 'not_switch', `Look at the proxy's rules. ${ELSEWHERE_FIX}`]
  const [code, fix] = PROXY_ADVICE[status] ?? otherwise
  const reason = `The answer to ${what} (${status}${said && `: ${said}`}) is not from Switch's agent API, but from a proxy or another server.`
  return new SwitchError(code, reason, fix, { status, retryAfter, fromProxy: true })
}

/** The error for a refusal that is Switch's own. `body` is its text. */
export function refusal(what: string, status: number, body: string, retryAfter?: number): SwitchError {
  const json = parseJson(body)
  const detail = field(json, 'detail') ?? (isCardRefusal(json) ? json : body)
  const serverCode = field(detail, 'code') ?? field(json, 'code')
  const seconds = field(detail, 'retry_after_s') ?? field(json, 'retry_after_s')
  const said = explain(detail).replace(/\.$/, '')
  const [code, fix] = causeOf(status, serverCode, said)
  return new SwitchError(code, `Switch refused ${what} (${status}${said && `: ${said}`}).`, fix, {
    status,
    serverCode: typeof serverCode === 'string' ? serverCode : undefined,
    retryAfter: retryAfter ?? (typeof seconds === 'number' ? seconds * 1_000 : undefined),
  })
}

export const TAKEN_OVER_FIX = 'One agent has one reader: stop the other process that uses this key, then start again.'

const ELSEWHERE_FIX =
  "Point SWITCH_URL at the API's port or address, where /health answers, and not at the gateway's pages."

export function notSwitch(what: string, status?: number): SwitchError {
  return new SwitchError('not_switch', `The answer to ${what} is not from Switch's agent API.`, ELSEWHERE_FIX, {
    status,
  })
}
