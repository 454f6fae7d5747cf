import { createParser } from 'eventsource-parser'
import { z } from 'zod'
import { sleep } from '../../base/clock.ts'
import type { HttpResponse } from '../wire/network.ts'
import { notSwitch, parseJson, SwitchError } from '../wire/refusals.ts'
import { optional } from '../wire/shape.ts'
import { FrameLimit, OVERSIZED } from './frame-limit.ts'
import { FrameReader } from './frame-reader.ts'
import { deliverPolled, pollAnswer } from './poll.ts'
import type { Link } from './source.ts'

const USUAL_BEAT = 2_000
// An idle stream carries a comment every 15 s.
const LONGEST_SILENCE = 21_000
const beatAnswer = optional(z.object({ cursor: z.number().nullish() }), 'noticing a dead stream within seconds')

export function sse(link: Link): Promise<never> {
  const stream = new FrameReader(link, USUAL_BEAT)
  const end = (error: unknown): void => stream.end(link.client.http.failure(error))
  read(link, stream, () => beat(link, stream).catch(end)).then(() => stream.drop('ended'), end)
  return stream.ended
}

async function read(link: Link, stream: FrameReader, onOpen: () => void): Promise<void> {
  const { http, path } = link.client
  // `timeout` is for a server that serves this as a poll, so that it says so at once.
  const request = { query: { ...stream.query(), timeout: 0 }, headers: { accept: 'text/event-stream' } }
  const response = await http.stream('GET', `${path}/events`, request, stream.signal)
  if (!String(response.headers['content-type']).includes('text/event-stream')) return servedAsPoll(response, link)
  const parser = createParser({
    onEvent({ event = 'message', data, id }) {
      const cursor = id && /^\d+$/.test(id) ? Number(id) : undefined
      if (event === OVERSIZED) stream.skipOversized(cursor)
      else stream.frame(event, parseJson(data), cursor)
    },
  })
  const limit = new FrameLimit()
  const decoder = new TextDecoder()
  for await (const chunk of response.body) {
    const wasOpen = stream.interval !== undefined
    parser.feed(limit.pass(typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true })))
    stream.flush()
    if (stream.interval) stream.expectWithin(LONGEST_SILENCE)
    if (stream.interval && !wasOpen) onOpen()
  }
}

/** Up to 0.10 the request is served as a poll, which has consumed the events in its answer. */
async function servedAsPoll(response: HttpResponse, { sink, client, info }: Link): Promise<never> {
  const chunks: Uint8Array[] = []
  for await (const chunk of response.body) chunks.push(Buffer.from(chunk))
  const answer = pollAnswer.safeParse(parseJson(Buffer.concat(chunks).toString())).data
  // A server that declares its protocol has a stream, so this is a proxy's answer.
  if (!answer && (info.protocol || response.status !== 204)) throw notSwitch('the request for events', response.status)
  deliverPolled(answer?.events ?? [], sink, client.http.answers)
  throw new SwitchError('unsupported', 'This server has no event stream.', 'Remove the `transport` setting.')
}

/**
 * Beats travel on other sockets, so they succeed while the stream is half open. But each answer says how far the
 * server has written, and a stream that does not get there in a whole interval is dead.
 */
async function beat({ client: { http, path }, position, sink }: Link, stream: FrameReader): Promise<void> {
  const interval = stream.interval as number
  let answeredAt = http.clock.monotonic()
  let written: { cursor: number; seen: number | undefined } | undefined
  for (let sentAt = answeredAt; ; ) {
    await sleep(http.clock, Math.max(1, sentAt + interval - http.clock.monotonic()), stream.signal)
    sentAt = http.clock.monotonic()
    if (written && written.seen === position.cursor && written.cursor !== position.unreached) {
      position.unreached = written.cursor
      return stream.drop('stopped delivering')
    }
    const json = { connection_id: position.connectionId, cursor: position.cursor ?? 0, generation: position.generation }
    await sink.flushed()
    try {
      const timeout = Math.max(1, Math.min(interval * 1.5, answeredAt + 3 * interval - sentAt))
      const answer = await http.json('POST', `${path}/connection/beat`, beatAnswer, {
        json,
        timeout,
        signal: stream.signal,
      })
      answeredAt = http.clock.monotonic()
      const cursor = answer?.cursor
      written = cursor && cursor > (position.cursor ?? 0) ? { cursor, seen: position.cursor } : undefined
    } catch (error) {
      if (!(error instanceof SwitchError) || error.code === 'unauthorized' || error.code === 'taken_over') throw error
      if (!error.transient) return stream.drop('has lapsed')
      if (error.code === 'unreachable' || http.clock.monotonic() - answeredAt >= 2.5 * interval) throw error
    }
  }
}
