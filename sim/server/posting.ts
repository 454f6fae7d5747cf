import { admitPost, redacted } from './guardrails.ts'
import type { Agent, Attachment, Room, Upload } from './model.ts'
import { type Draft, publish, threadRoot } from './timeline.ts'
import { Invalid } from './wire.ts'
import type { SwitchWorld } from './world.ts'

/** How long a post takes. A room takes its posts one after another. */
const POST_MS = 5
/** How much later a post lands when its client has given up. */
const ABANDONED_POST_MS = 200
/** The most by which the timestamps of overlapping posts disagree with their order. */
export const LONGEST_BACKDATE_MS = 15
/** With more posts than this in flight in a room, live readers start to lose some. */
const SAFE_IN_FLIGHT = 10
/** The JSON-escaped bytes of body and sender name that fit a homeserver event. */
const LARGEST_MESSAGE = 64_868
const LARGEST_UPLOAD = 20 * 1024 * 1024
const LONE_SURROGATE = /\p{Surrogate}/u

export interface Poster {
  agent: Agent
  abandoned(): boolean
}

export interface Posted {
  event_id: string
  trust: { outcome: 'redacted'; delivered: string } | undefined
}

function checkSendable(world: SwitchWorld, room: Room, agent: Agent, body: string): void {
  const size = Buffer.byteLength(JSON.stringify(body)) - 2 + agent.name.length
  const tooLarge = world.traits.homeserver && size > LARGEST_MESSAGE
  if (tooLarge || LONE_SURROGATE.test(body) || !room.members.get(agent)?.joined) {
    throw new Invalid('Failed to send message')
  }
}

/** Posts as an agent's request does: it takes a moment, and lands even if the client has left. */
export async function post(
  world: SwitchWorld,
  room: Room,
  poster: Poster,
  content: Omit<Draft, 'from'>,
): Promise<Posted> {
  admitPost(world, room, poster.agent, content.body)
  const thread = threadRoot(room, content.thread)
  checkSendable(world, room, poster.agent, content.body)
  const now = world.clock.monotonic()
  room.busyUntil = Math.max(now, room.busyUntil) + POST_MS
  const waited = room.busyUntil - now
  const ahead = room.postsInFlight++
  await world.wait(waited)
  const crowd = Math.max(ahead + 1, room.postsInFlight--)
  if (poster.abandoned()) await world.wait(ABANDONED_POST_MS)
  const body = redacted(world, content.body)
  const draft: Draft = { ...content, body, from: poster.agent, thread }
  if (crowd > 1 && world.traits.homeserver) {
    draft.backdate = Math.floor(world.random() * Math.min(waited, LONGEST_BACKDATE_MS))
    // Fitted to the measured losses: about a fifth with 25 in flight, and nearly half with 50.
    draft.lost = world.random() < (crowd - SAFE_IN_FLIGHT) / (crowd + 40)
  }
  const isReported = world.traits.trustReports && body !== content.body
  return {
    event_id: publish(world, world.room(room.id), draft).id,
    trust: isReported ? { outcome: 'redacted', delivered: body } : undefined,
  }
}

export function storeUploads(world: SwitchWorld, uploads: Upload[]): Attachment[] {
  for (const { filename, data } of uploads) {
    const label = `attachment '${filename}'`
    if (data.length === 0) throw new Invalid(`${world.dialect === '0.9' ? 'attachment' : label} is empty`)
    if (data.length > LARGEST_UPLOAD) {
      const limit = `over the ${LARGEST_UPLOAD}-byte limit (AGENT_MEDIA_MAX_BYTES)`
      throw new Invalid(`${label} is ${data.length} bytes, ${limit}`)
    }
  }
  return uploads.map((upload) => {
    const { filename, mimetype, data } = upload
    const mxc = `${world.traits.homeserver ? 'mxc://localhost/' : 'switch-media://'}${world.hex()}`
    world.media.set(mxc, upload)
    return { filename, mimetype, size: data.length, mxc, msgtype: mimetype.startsWith('image/') ? 'm.image' : 'm.file' }
  })
}
