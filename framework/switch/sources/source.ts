import type { SwitchClient } from '../client.ts'
import type { ServerInfo } from '../detect.ts'
import type { SwitchEvent } from '../messages/events.ts'

/** Where a source delivers. */
export interface Sink {
  /** Has the events and `resume` committed when it returns. */
  events(events: SwitchEvent[], resume?: Resume): void
  /** Resolves when all that would survive a power cut too. Only then may a cursor be sent to the server. */
  flushed(): Promise<void>
  /** The server says that it cannot replay everything. */
  gap(): void
  /** A frame or event that was not understood. */
  skipped(): void
}

/** Where a stream resumes. Both are opaque: stored and sent back, never counted. */
export interface Resume {
  cursor?: number
  /** Stands in for the cursor on a server that gives none before the first event. */
  startAt?: string
}

/** Sources update this in place. */
export interface Position extends Resume {
  readonly connectionId: string
  generation: number | undefined
  /** A cursor that a stream failed to reach. It may belong to a room that a sibling hides, so it is tried once. */
  unreached?: number
}

export interface Link {
  client: SwitchClient
  info: ServerInfo
  position: Position
  sink: Sink
  signal: AbortSignal
  pollWait?: number
  /** The source is listening. */
  opened(): void
}

/** Reads events until the connection ends, then rejects with why. */
export type Source = (link: Link) => Promise<never>
