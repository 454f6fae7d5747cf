import { admits, awayText, isMentioned, refusalText, warnings } from './addressing.ts'
import { adminBot } from './chat-app.ts'
import { membershipEvent, messageEvent } from './events.ts'
import { budgetRefusal, isReadOnly } from './guardrails.ts'
import type { Agent, Attachment, Entry, Human, Room, Routing, Speaker } from './model.ts'
import { statusOf } from './presence.ts'
import { Invalid } from './wire.ts'
import { ADMIN, type SwitchWorld } from './world.ts'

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
  routed?: { to: Agent; as: Routing }
  pagesRoom?: boolean
  onBehalfOf?: Agent
}

const NO_ATTACHMENTS: Attachment[] = []

export function append(world: SwitchWorld, room: Room, kind: Entry['kind'], draft: Draft): Entry {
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
    pagesRoom: draft.pagesRoom,
    onBehalfOf: draft.onBehalfOf,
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

function listeningAgents(world: SwitchWorld, room: Room, except: Speaker): Agent[] {
  if (!world.running && !world.traits.storedEvents) return []
  return [...room.members].flatMap(([agent, { joined }]) => (joined && agent !== except ? [agent] : []))
}

function keepFromConversation(entry: Entry, agent: Agent): void {
  entry.skippedBy = (entry.skippedBy ?? new Set()).add(agent)
}

/** Gives one agent its event, and returns what Switch answers in that agent's name. */
function deliver(world: SwitchWorld, room: Room, entry: Entry, agent: Agent, draft: Draft): Draft | undefined {
  const from = entry.onBehalfOf ?? entry.from
  const lost = draft.lost || world.faults.strike('burst-loss', agent.name) !== undefined
  const isNotice = from.kind === 'platform' && world.traits.senderFacts
  const called = !lost && !isNotice && (room.channelType === 'direct' || isMentioned(world, room, agent, entry.body))
  const routing = !lost && !called && draft.routed?.to === agent ? draft.routed.as : undefined
  const isFor = called || routing !== undefined
  const refusal = isFor && (admits(agent, from, room) ? budgetRefusal(world, agent) : refusalText(agent, from))
  const addressed = isFor && !refusal
  if (world.traits.storedEvents && (addressed || lost)) keepFromConversation(entry, agent)
  if (addressed || (!lost && !world.traits.storedEvents)) {
    agent.feed.add(room, messageEvent(world, room, entry, agent, addressed, routing))
  }
  if (!called || draft.autoReply) return undefined
  const answer = (text: string, thread: string | null): Draft => {
    return { from: agent, body: `@${from.name} ${text}`, thread, byServer: true, autoReply: true }
  }
  if (refusal) return answer(refusal, entry.thread ?? entry.id)
  const status = statusOf(world, agent, room)
  if (status === 'live' || entry.attachments.length > 0) return undefined
  const isPreamble = status === 'dormant' && world.traits.connections
  return answer(awayText(status), entry.thread ?? (world.traits.threadedAwayReplies && !isPreamble ? entry.id : null))
}

function settle(world: SwitchWorld, room: Room): void {
  const upTo = room.log.length
  const release = (): void => {
    room.settled = Math.max(room.settled, upTo)
    for (const agent of room.members.keys()) agent.feed.ring()
  }
  if (world.traits.settleMs > 0) world.clock.after(world.traits.settleMs, release)
  else release()
}

/** Writes a message, hands it to the other members, and adds what Switch says in answer. */
export function publish(world: SwitchWorld, room: Room, draft: Draft): Entry {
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
  if (draft.from === ADMIN && room.bridge && room.channelType !== 'direct') admitPerson(world, room, adminBot(world))
  for (const answer of answers) publish(world, room, answer)
  return entry
}

export function notice(world: SwitchWorld, room: Room, from: Speaker, body: string, thread?: string): void {
  if (from === ADMIN || !isReadOnly(world, room)) publish(world, room, { from, body, thread, byServer: true })
}

/** With stored events, an agent that does not listen for joins reads them as part of the conversation. */
function announce(world: SwitchWorld, room: Room, entry: Entry): void {
  const { storedEvents } = world.traits
  for (const agent of listeningAgents(world, room, entry.from)) {
    const listening = room.members.get(agent)?.hearsJoins ?? false
    if (storedEvents && listening) keepFromConversation(entry, agent)
    if (!storedEvents || listening) agent.feed.add(room, membershipEvent(room, entry, listening))
  }
  if (storedEvents) settle(world, room)
}

export function announceJoin(world: SwitchWorld, room: Room, who: Speaker): void {
  announce(world, room, append(world, room, 'room_join', { from: who, body: `${who.name} joined the room` }))
}

export function announceLeave(world: SwitchWorld, room: Room, who: Speaker, removedBy?: string): void {
  if (!world.traits.leaveEvents) return
  const body = `${who.name} ${removedBy ? `was removed from the room by ${removedBy}` : 'left the room'}`
  announce(world, room, Object.assign(append(world, room, 'room_leave', { from: who, body }), { removedBy }))
}

export function admitPerson(world: SwitchWorld, room: Room, person: Human): void {
  if (room.people.has(person)) return
  room.people.add(person)
  announceJoin(world, room, person)
}
