import { z } from 'zod'
import { WEBSOCKET_REVISION } from '../detect.ts'
import { LARGEST_FRAME } from '../limits.ts'
import type { Socket } from '../wire/network.ts'
import { parseJson, refusal } from '../wire/refusals.ts'
import { FrameReader } from './frame-reader.ts'
import type { Link } from './source.ts'

const frameSchema = z.object({ event: z.string(), data: z.unknown().optional(), id: z.unknown().optional() })
const USUAL_PING = 10_000

export function websocket(link: Link): Promise<never> {
  const { client, position, sink } = link
  const stream = new FrameReader(link, USUAL_PING)
  let socket: Socket | undefined
  let isFlushDue = false

  async function pong(cursor: number): Promise<void> {
    await sink.flushed()
    if (!stream.signal.aborted) socket?.send(JSON.stringify({ type: 'pong', cursor }))
  }

  function onMessage(text: string): void {
    const frame = frameSchema.safeParse(parseJson(text)).data
    const id = typeof frame?.id === 'number' ? frame.id : undefined
    if (text.length > LARGEST_FRAME) stream.skipOversized(id)
    else if (!frame) sink.skipped()
    else if (frame.event === 'ping') void pong(position.cursor ?? 0)
    else stream.frame(frame.event, frame.data, id)
    if (stream.interval) stream.expectWithin(2.5 * stream.interval)
    if (isFlushDue) return
    // Frames that arrive together share one commit.
    isFlushDue = true
    client.http.clock.after(0, () => {
      isFlushDue = false
      stream.flush()
    })
  }

  function onClose(code: number, reason: string): void {
    stream.flush()
    if (code >= 4400 && code < 4600) stream.end(refusal('the connection', code - 4000, reason))
    else if (stream.interval) stream.drop(`closed (${code})`)
    else
      stream.drop(
        `could not be upgraded to a WebSocket (${code}); behind a proxy that blocks them, set \`transport: poll\``,
      )
  }

  client.http.socket(`${client.path}/connection/ws`, stream.query(WEBSOCKET_REVISION), { onMessage, onClose }).then(
    (opened) => {
      socket = opened
      stream.ended.catch(() => opened.close())
    },
    (error) => stream.end(client.http.failure(error)),
  )
  return stream.ended
}
