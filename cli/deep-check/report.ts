import { createParser } from 'eventsource-parser'
import { parseJson } from '../../framework/switch/wire/refusals.ts'
import { version } from '../../package.json'
import type { Result } from './outcome.ts'
import type { Exchange, Piece } from './recorder.ts'
import { Redactor, type RunWords } from './redactor.ts'

const ABOUT =
  'Written by switch-agents check --deep. Whatever is not known to be harmless is a placeholder in angle brackets, and one value has one placeholder throughout. Times are milliseconds from the start.'

/** What goes into the file. Nothing from the wire gets there except through the redactor. */
export function reportOf(results: Result[], exchanges: Exchange[], words: RunWords): object {
  const redactor = new Redactor(words)
  return {
    version: 1,
    about: ABOUT,
    client: { version, node: process.versions.node, platform: process.platform },
    findings: results.map(({ level, subject, message }) => ({ level, subject, message: redactor.prose(message) })),
    exchanges: exchanges.map((exchange) => describe(exchange, redactor)),
  }
}

function describe({ step, at, method, url, headers, answer, pieces, end }: Exchange, redactor: Redactor): object {
  const { pathname, searchParams } = new URL(url)
  const from = (side: Piece['from']): Piece[] => pieces.filter((piece) => piece.from === side)
  const request = {
    step,
    at,
    method,
    path: pathname.replace(/[^/]+/g, (segment) => redactor.name(segment)),
    query: searchParams.size > 0 ? redactor.value(Object.fromEntries(searchParams)) : undefined,
    headers: redactor.headers(headers),
  }
  const ending = typeof end === 'string' ? redactor.prose(end) : end
  if (method === 'SOCKET') {
    const frames = pieces.map(({ at, from, data }) => ({ at, from, data: content(data, redactor) }))
    return { ...request, frames, end: ending }
  }
  if (!answer) return { ...request, body: body(from('client'), redactor), end: ending }
  const isStream = String(answer.headers['content-type']).includes('event-stream')
  const received = isStream
    ? { frames: streamFrames(from('server'), redactor) }
    : { body: body(from('server'), redactor, answer.status >= 400) }
  return {
    ...request,
    body: body(from('client'), redactor),
    answer: { status: answer.status, headers: redactor.headers(answer.headers), ...received },
    end: ending,
  }
}

function body(pieces: Piece[], redactor: Redactor, isRefusal = false): unknown {
  return pieces.length > 0 ? content(Buffer.concat(pieces.map(({ data }) => data)), redactor, isRefusal) : undefined
}

function content(bytes: Buffer, redactor: Redactor, isRefusal = false): unknown {
  const text = bytes.toString()
  const json = parseJson(text)
  if (json !== undefined) return redactor.value(json)
  return isRefusal ? redactor.prose(text) : `<${bytes.length} bytes, not JSON>`
}

function streamFrames(pieces: Piece[], redactor: Redactor): object[] {
  const frames: object[] = []
  const decoder = new TextDecoder()
  let at = 0
  const parser = createParser({
    onEvent: ({ event, id, data }) =>
      frames.push({ at, ...(redactor.value({ event, id }) as object), data: content(Buffer.from(data), redactor) }),
  })
  for (const piece of pieces) {
    at = piece.at
    parser.feed(decoder.decode(piece.data, { stream: true }))
  }
  return frames
}
