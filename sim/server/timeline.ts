import { admits, awayText, isMentioned, refusalText, warnings } from './addressing.ts'
import { envelope, messageEvent } from './events.ts'
import type { Agent, Attachment, Entry, Room, Speaker } from './model.ts'
import { statusOf } from './presence.ts'
import { Invalid } from './wire.ts'
import { ADMIN, type World } from './world.ts'

export interface Draft {
  from: Speaker
  body: string
  thread?: string | null
  attachments?: Attachment[]
  /** Switch wrote it, in its own name or an agent's. */
  byServer?: boolean
  /** An automatic answer, which draws no other. */
  autoReply?: boolean
  /** It reaches history but no live reader. */
  lost?: boolean
  /** How much older its timestamp is than its place in the timeline suggests. */
  backdate?: number
}

const NO_ATTACHMENTS: Attachment[] = []

export function append(world: World, room: Room, kind: Entry['kind'], draft: Draft): Entry {
  const previous = room.log.at(-1)?.loggedAt ?? 0
  // A virtual clock stands still between calls, but two messages in one millisecond are rare on a real server.
  const loggedAt = Math.max(world.clock.now(), previous + (kind === 'message' ? 1 : 0))
  const entry: Entry = {
    id: world.eventId(),
    kind,
    seq: room.log.length + 1,
    from: draft.from,
    body: draft.body,
    thread: draft.thread ?? null,
    attachments: draft.attachments ?? NO_ATTACHMENTS,
    timestamp: loggedAt - (draft.backdate ?? 0),
    loggedAt,
    byServer: draft.byServer ?? false,
  }
  room.log.push(entry)
  if (kind !== 'hidden') room.entries.set(entry.id, entry)
  return entry
}

/** A reply to a reply belongs to the same root. */
export function threadRoot(room: Room, id: string | null | undefined): string | null {
  if (id === undefined || id === null) return null
  const entry = room.entries.get(id)
  if (!entry) throw new Invalid(`thread_id not found in room: ${id}`)
  return entry.thread ?? entry.id
}

function listeningAgents(world: World, room: Room, except: Speaker): Agent[] {
  if (!world.running && !world.traits.storedEvents) return []
  return [...room.members].flatMap(([agent, { joined }]) => (joined && agent !== except ? [agent] : []))
}

/** Gives one agent its event, and returns what Switch answers in that agent's name. */
function deliver(world: World, room: Room, entry: Entry, agent: Agent, draft: Draft): Draft | undefined {
  const { from } = entry
  const lost = draft.lost || world.faults.strike('burst-loss', agent.name) !== undefined
  const isNotice = from.kind === 'platform' && world.traits.senderFacts
  const called = !lost && !isNotice && (room.channelType === 'direct' || isMentioned(world, room, agent, entry.body))
  const addressed = called && admits(agent, from, room)
  if (world.traits.storedEvents && (addressed || lost)) entry.skippedBy = (entry.skippedBy ?? new Set()).add(agent)
  if (addressed || (!lost && !world.traits.storedEvents)) {
    agent.feed.add(room, messageEvent(world, room, entry, agent, addressed))
  }
  if (!called || draft.autoReply) return undefined
  const answer = (text: string, thread: string | null): Draft => {
    return { from: agent, body: `@${from.name} ${text}`, thread, byServer: true, autoReply: true }
  }
  if (!addressed) return answer(refusalText(agent, from), entry.thread ?? entry.id)
  const status = statusOf(world, agent, room)
  if (status === 'live' || entry.attachments.length > 0) return undefined
  return answer(awayText(status), entry.thread ?? (world.dialect === '0.9' ? entry.id : null))
}

function settle(world: World, room: Room): void {
  const upTo = room.log.length
  const release = (): void => {
    room.settled = Math.max(room.settled, upTo)
    for (const agent of room.members.keys()) agent.feed.ring()
  }
  if (world.traits.settleMs > 0) world.clock.after(world.traits.settleMs, release)
  else release()
}

/** Writes a message, hands it to the other members, and adds what Switch says in answer. */
export function publish(world: World, room: Room, draft: Draft): Entry {
  const entry = append(world, room, 'message', draft)
  for (const file of entry.attachments.slice(1)) {
    append(world, room, 'message', { ...draft, body: file.filename, attachments: [file] }).isExtraFile = true
  }
  const answers = listeningAgents(world, room, draft.from).flatMap((to) => deliver(world, room, entry, to, draft) ?? [])
  if (world.running && draft.from !== ADMIN && !draft.lost) {
    for (const warning of warnings(world, room, entry.body)) {
      const body = `⚠️ @${entry.from.name} ${warning}`
      answers.push({ from: ADMIN, body, thread: entry.thread ?? entry.id, byServer: true })
    }
  }
  if (world.traits.storedEvents) settle(world, room)
  for (const listener of [...world.listeners]) listener(room, entry)
  for (const answer of answers) publish(world, room, answer)
  return entry
}

export function notice(world: World, room: Room, from: Speaker, body: string, thread?: string): void {
  publish(world, room, { from, body, thread, byServer: true })
}

export function announceJoin(world: World, room: Room, who: Speaker): void {
  const { timestamp } = append(world, room, 'room_join', { from: who, body: `${who.name} joined the room` })
  for (const agent of listeningAgents(world, room, who)) {
    const listening = room.members.get(agent)?.hearsJoins ?? false
    agent.feed.add(
      room,
      envelope(room, 'room_join', { member: who.sender, member_name: who.name, timestamp, listening }),
    )
  }
}
