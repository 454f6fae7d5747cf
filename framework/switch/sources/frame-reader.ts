import { z } from 'zod'
import { WEBSOCKET_REVISION } from '../detect.ts'
import { type SwitchEvent, toEvent } from '../messages/events.ts'
import { refusal, SwitchError, TAKEN_OVER_FIX } from '../wire/refusals.ts'
import { optional } from '../wire/shape.ts'
import type { Link } from './source.ts'

export const PLACEMENTS_REVISION = 6
const OPEN_TIMEOUT = 10_000

const place = optional(z.number(), 'resuming the stream where it stopped; history fills in')
const connectionState = z.object({
  generation: z.number().nullish(),
  cursor: place,
  position: optional(z.record(z.string(), z.unknown()), 'resuming the stream where it stopped; history fills in'),
  protocol: optional(z.number(), "the connection's protocol revision"),
  heartbeat_interval_seconds: optional(z.number().positive(), "the server's own pace for heartbeats"),
})
/** Placements are refused without it. */
const fenced = z.object({ generation: z.number() })
const gap = z.object({ resumed_at: place })
const why = optional(z.string(), 'why a connection was closed')
const evicted = z.object({ code: why, reason: why })
const refused = z.object({ status: z.number(), detail: z.unknown() })

/** What SSE and WebSocket share: the opening query, the frames, the cursor and a watchdog. */
export class FrameReader {
  /** The server's heartbeat interval in milliseconds, once it has opened. */
  interval: number | undefined
  /** Rejects with the reason when the stream ends. */
  readonly ended: Promise<never>
  readonly #end = new AbortController()
  readonly signal = this.#end.signal
  #batch: SwitchEvent[] = []
  #batchCursor: number | undefined
  #cancelWatchdog: (() => void) | undefined

  constructor(
    private readonly link: Link,
    private readonly usualInterval: number,
  ) {
    const stop = (): void => this.end(link.signal.reason)
    link.signal.addEventListener('abort', stop)
    this.ended = new Promise((_, reject) => {
      this.signal.addEventListener('abort', () => {
        link.signal.removeEventListener('abort', stop)
        this.#cancelWatchdog?.()
        reject(this.signal.reason)
      })
    })
    this.expectWithin(OPEN_TIMEOUT)
    if (link.signal.aborted) stop()
  }

  /** `speaks` is the revision to assume where the server has not declared one. */
  query(speaks = this.link.info.protocol?.speaks): Record<string, string | number | undefined> {
    const { connectionId, cursor, startAt, generation } = this.link.position
    // Revision 9 would take the ids off unaddressed messages, and its positions add nothing that history does not.
    const protocol = speaks && Math.min(speaks, WEBSOCKET_REVISION)
    return {
      connection_id: connectionId,
      scope: 'all',
      ...(cursor === undefined && startAt ? { start_at: startAt } : { start_from: cursor ?? 'head' }),
      expected_generation: generation,
      protocol,
      protocol_accepts: protocol && 1,
      client: 'switch-agents',
    }
  }

  /** Ends the stream unless this is called again within `ms`. */
  expectWithin(ms: number): void {
    this.#cancelWatchdog?.()
    if (!this.signal.aborted)
      this.#cancelWatchdog = this.link.client.http.clock.after(ms, () => this.drop('went silent'))
  }

  end(reason: unknown): void {
    this.#end.abort(reason)
  }

  drop(what: string): void {
    this.end(new SwitchError('no_answer', `The connection to Switch ${what}.`, 'It is opened again by itself.'))
  }

  frame(name: string, data: unknown, id: number | undefined): void {
    if (this.signal.aborted) return
    const control = Object.hasOwn(this.#controls, name) ? this.#controls[name] : undefined
    if (control) {
      this.flush()
      try {
        control(data ?? {})
      } catch (error) {
        this.end(error)
      }
      return
    }
    const event = toEvent(data, this.link.client.http.answers, name)
    if (event === 'unreadable') this.link.sink.skipped()
    else this.#batchCursor = id ?? this.#batchCursor
    if (typeof event === 'object') this.#batch.push(event)
  }

  /** Moves the cursor past it, or every reconnect would bring it again. */
  skipOversized(id: number | undefined): void {
    if (this.signal.aborted) return
    const which = id === undefined ? '' : ` (number ${id})`
    this.link.client.http.answers.warn(
      `A frame of over 1 MiB${which} was skipped. If it was a message, history gives it.`,
    )
    this.link.sink.skipped()
    this.#batchCursor = id ?? this.#batchCursor
  }

  /** Stores the frames so far. */
  flush(): void {
    if ((this.#batch.length === 0 && this.#batchCursor === undefined) || this.signal.aborted) return
    const { position, sink } = this.link
    const cursor = this.#batchCursor ?? position.cursor
    try {
      sink.events(this.#batch.splice(0), { cursor })
      position.cursor = cursor
      this.#batchCursor = undefined
    } catch (error) {
      this.end(error)
    }
  }

  readonly #controls: Record<string, (data: unknown) => void> = {
    connection_state: (data) => {
      if (this.interval) return
      const state = this.link.client.http.answers.decode('a connection_state frame', connectionState, data)
      const { position, client, info, sink, opened } = this.link
      this.interval = state.heartbeat_interval_seconds ? state.heartbeat_interval_seconds * 1_000 : this.usualInterval
      position.generation = state.generation ?? undefined
      if (position.cursor === undefined && !position.startAt) {
        // With positions the first cursor reads 0, and resuming from there would replay all that is kept.
        const resume = state.position ? { startAt: JSON.stringify(state.position) } : { cursor: state.cursor }
        sink.events([], resume)
        Object.assign(position, resume)
      }
      const canPlace = (state.protocol ?? info.protocol?.speaks ?? 0) >= PLACEMENTS_REVISION
      if (canPlace) client.http.answers.decode('a connection_state frame', fenced, data)
      client.operations.useConnection(
        canPlace ? { id: position.connectionId, generation: position.generation } : undefined,
      )
      opened()
    },
    gap: (data) => {
      const { position, info, sink } = this.link
      const resumed = gap.safeParse(data).data?.resumed_at
      const wasRestart = resumed !== undefined && resumed < (position.cursor ?? 0)
      sink.gap()
      if (wasRestart && !info.transports.includes('websocket')) {
        // The server skips what it has buffered since its restart; only those events say who was addressed.
        position.cursor = 0
        this.drop('was numbered afresh')
      } else position.cursor = resumed ?? position.cursor
    },
    evicted: (data) => {
      const { code, reason } = evicted.safeParse(data).data ?? {}
      if (code === 'taken_over' || (!code && reason?.includes('another stream attached'))) {
        this.end(
          new SwitchError('taken_over', "Another process has taken over this agent's connection.", TAKEN_OVER_FIX),
        )
      } else if (code === 'closed') {
        this.end(new SwitchError('refused', `Switch closed the connection (${reason}).`, 'Run `switch-agents check`.'))
      } else this.drop(`was closed by the server (${reason ?? code})`)
    },
    refused: (data) => {
      const answer = refused.safeParse(data).data
      if (answer) this.end(refusal('the connection', answer.status, JSON.stringify({ detail: answer.detail })))
    },
    approval_outcome: (data) => this.link.client.cards.hear(data),
    room_released: () => this.link.client.operations.forgetPlacements(),
  }
}
