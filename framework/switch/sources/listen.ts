import { hasCode } from '../../base/errors.ts'
import type { Transport } from '../detect.ts'
import { PLACEMENTS_REVISION } from './frame-reader.ts'
import { poll } from './poll.ts'
import type { Link, Source } from './source.ts'
import { sse } from './sse.ts'
import { websocket } from './websocket.ts'

const SOURCES: Record<Transport, Source> = { poll, sse, websocket }

/** Reads events on the first of `transports` that opens, until that connection ends. `onOpen` says which it was. */
export async function listen(
  link: Omit<Link, 'opened'>,
  transports: Transport[],
  onOpen: (transport: Transport) => void,
): Promise<never> {
  const { client, info, position } = link
  const hasPlacements = (info.protocol?.speaks ?? 0) >= PLACEMENTS_REVISION && transports[0] !== 'poll'
  client.operations.useConnection(hasPlacements ? 'lost' : undefined)
  await link.sink.flushed()
  let firstFailure: unknown
  for (const transport of transports) {
    let isOpen = false
    const opened = (): void => {
      isOpen = true
      onOpen(transport)
    }
    try {
      await SOURCES[transport]({ ...link, opened })
    } catch (error) {
      if (hasPlacements) client.operations.useConnection('lost')
      if (isOpen) throw error
      // The server may have attached us and raised the generation without our hearing of it.
      if (hasCode(error, 'no_answer', 'server_error')) position.generation = undefined
      // An older server just fails the upgrade, which looks the same as a proxy that blocks it.
      const isMissing = hasCode(error, 'unsupported') || (transport === 'websocket' && hasCode(error, 'no_answer'))
      if (!isMissing) throw error
      firstFailure ??= error
      // A 410 for SSE means a new server, so it was the network that failed the WebSocket.
      if ((error as { status?: number }).status === 410) break
    }
  }
  throw firstFailure
}
