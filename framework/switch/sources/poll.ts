import { z } from 'zod'
import { sleep } from '../../base/clock.ts'
import { toEvent } from '../messages/events.ts'
import type { AnswerReader } from '../wire/answer-reader.ts'
import type { Link, Sink } from './source.ts'

/** How long the server holds a poll. An abandoned poll can swallow a message for this long. */
export const POLL_WAIT = 10_000

export const pollAnswer = z.object({ events: z.array(z.unknown()) }).nullable()

export async function poll({
  client: { http, path },
  sink,
  signal,
  opened,
  pollWait = POLL_WAIT,
}: Link): Promise<never> {
  let flushed: Promise<void> | undefined
  // The first poll returns at once, which shows that we are connected and have the backlog.
  for (let wait = 0; ; wait = pollWait) {
    const asked = http.clock.monotonic()
    const request = { query: { timeout: wait / 1_000 }, signal, timeout: pollWait + 5_000 }
    const answer = await http.json('GET', `${path}/events`, pollAnswer, request)
    if (answer) {
      // A poll confirms nothing, since the server forgets events as it sends them. So it may overlap one flush.
      const earlier = flushed
      deliverPolled(answer.events, sink, http.answers)
      flushed = sink.flushed()
      await earlier
    }
    if (wait === 0) opened()
    else if (!answer?.events.length && http.clock.monotonic() - asked < 50) await sleep(http.clock, 50, signal)
  }
}

export function deliverPolled(values: unknown[], sink: Sink, answers: AnswerReader): void {
  const read = values.map((value) => toEvent(value, answers))
  const events = read.filter((event) => typeof event === 'object')
  if (read.includes('unreadable')) sink.skipped()
  if (events.length > 0) sink.events(events)
}
