import { STATUS_CODES } from 'node:http'
import { milliseconds } from '../../framework/base/duration.ts'
import type { FaultOptions } from './faults.ts'
import type { Reply } from './wire.ts'

/** What a reverse proxy in front of Switch says in its own name. */
export function proxyAnswer({ status = 502, form = 'html', delay, dated }: FaultOptions, now: number): Reply {
  const title = `${status} ${STATUS_CODES[status] ?? 'Error'}`
  const [type, body] = {
    html: [
      'text/html',
      `<html>\r\n<head><title>${title}</title></head>\r\n<body><h1>${title}</h1></body>\r\n</html>\r\n`,
    ],
    plain: ['text/plain', `${title}\n`],
    json: ['application/json', JSON.stringify({ message: title })],
    cut: ['application/json', '{"detail":"'],
  }[form] as [string, string]
  const headers: Reply['headers'] = { 'content-type': type, date: new Date(now).toUTCString() }
  if (delay !== undefined) {
    const seconds = Math.ceil(milliseconds(delay) / 1_000)
    headers['retry-after'] = dated ? new Date(now + seconds * 1_000).toUTCString() : String(seconds)
  }
  if (status >= 300 && status < 400) headers.location = '/sign-in'
  return { status, headers, body: status === 204 || status === 304 ? undefined : body }
}
