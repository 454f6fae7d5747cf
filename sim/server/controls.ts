import type { Clock, Random } from '../../framework/base/clock.ts'
import type { Duration } from '../../framework/base/duration.ts'
import { ConfigError } from '../../framework/base/errors.ts'
import type { Card } from './cards.ts'
import { isShown, pingsRoom } from './chat-app.ts'
import { DIALECTS, type Dialect, RELEASES, type Trait } from './dialect.ts'
import type { Agent, Attachment, Entry, Room, Routing } from './model.ts'
import type { SwitchWorld } from './world.ts'

// What the stand-in's controls take and give, and how they find what a test names.

export interface StandInOptions {
  dialect: Dialect
  /** Adds what upstream has written since its newest release. Only for the newest dialect. */
  unreleased?: boolean
  clock?: Clock
  random?: Random
  /** How long a role outlives its last renewal: 6s, as in Switch. A long simulation can stretch it. */
  roleLapse?: Duration
  /** The one `Origin` that the gateway accepts from 0.32. If unset, it accepts the host that was asked. */
  publicUrl?: string
}

export interface RoleOptions {
  exclusive?: boolean
  instructions?: string
}

export interface RoomOptions {
  /** For an agent whose stored state already names the room. */
  id?: string
  name: string
  agents: string[]
  description?: string
  instructions?: string
  roles?: Record<string, RoleOptions> | (RoleOptions & { name: string })[]
  /** A direct chat, where every message addresses the agent. */
  direct?: boolean
}

export interface BridgeOptions {
  running?: boolean
  /** Which channels Switch can make there. With `linked`, a private one needs an owner who is in the chat app. */
  channels?: 'any' | 'linked' | 'public' | 'none'
}

export interface SayOptions {
  thread?: string
  files?: { name: string; data: string | Uint8Array; type?: string }[]
  /** From 0.31, the agent to which Switch hands a person's message that mentions nobody. */
  routeTo?: string
  /** Why it does so. By default the message is a follow-up, in its thread or in the channel. */
  routedAs?: Routing
}

export interface Person {
  /** The sender id that agents see. */
  readonly id: string
  readonly name: string
  /** Joins the room if need be, and returns the message's id. Text that starts with `!` is a command. */
  say(room: string, text: string, options?: SayOptions): string
  /** Presses a card's button, and says whether Switch took the answer. */
  press(card: string, button: 'approve' | 'deny'): boolean
  join(room: string): void
  leave(room: string): void
}

export interface StandInMessage {
  id: string
  room: { id: string; name: string }
  sender: string
  senderName: string
  body: string
  /** The id of its thread's first message. */
  thread: string | undefined
  timestamp: number
  attachments: Attachment[]
  /** A greeting, notice or automatic answer that Switch wrote, perhaps in an agent's name. */
  byServer: boolean
  /** False for a post that Switch keeps but the chat app refuses as too long, so that its people never see it. */
  shown: boolean
  /** The chat app notifies everyone in the room of it. */
  pingsRoom: boolean
}

export interface StandInCard {
  id: string
  title: string
  detail: string | undefined
  thread: string | undefined
  state: 'open' | 'answered' | 'expired' | 'closed'
  /** What people type to answer it, as in `A1 yes`. Unset in a room with no chat app, where it is not drawn. */
  handle: string | undefined
}

export function cardOf({ request: { request_id, title, detail, thread_id }, state, handle }: Card): StandInCard {
  return { id: request_id, title, detail: detail ?? undefined, thread: thread_id ?? undefined, state, handle }
}

export function messageOf(world: SwitchWorld, room: Room, entry: Entry): StandInMessage {
  const { id, from, body, thread, timestamp, attachments, byServer } = entry
  return {
    id,
    room: { id: room.id, name: room.name },
    sender: from.sender,
    senderName: from.name,
    body,
    thread: thread ?? undefined,
    timestamp,
    attachments,
    byServer,
    shown: isShown(room, entry),
    pingsRoom: pingsRoom(world, room, entry),
  }
}

export function unknown(what: string, name: string, known: readonly string[]): ConfigError {
  const fix = known.length > 0 ? `Use one of: ${known.join(', ')}.` : 'Add it first.'
  return new ConfigError('stand_in_unknown', `The stand-in has no ${what} "${name}".`, fix)
}

export function impossible(problem: string, fix: string): ConfigError {
  return new ConfigError('stand_in_impossible', problem, fix)
}

export function requireTrait({ traits }: SwitchWorld, trait: Trait, what: string): void {
  if (traits[trait]) return
  const dialects = DIALECTS.filter((dialect) => RELEASES[dialect][trait])
  throw impossible(`Switch ${traits.version} has no ${what}.`, `Use the dialect ${dialects.join(' or ')}.`)
}

export function findAgent({ agents }: SwitchWorld, nameOrId: string): Agent {
  const agent = agents.get(nameOrId) ?? [...agents.values()].find(({ id }) => id === nameOrId)
  if (!agent) throw unknown('agent', nameOrId, [...agents.keys()])
  return agent
}

export function findRoom(world: SwitchWorld, nameOrId: string): Room {
  const byId = world.rooms.get(nameOrId)
  if (byId) return byId
  const rooms = [...world.rooms.values()]
  const [room, twin] = rooms.filter(({ name }) => name === nameOrId)
  if (twin) throw new ConfigError('stand_in_ambiguous', `Several rooms are named "${nameOrId}".`, "Use the room's id.")
  const names = rooms.map(({ name }) => name)
  if (!room) throw unknown('room', nameOrId, names)
  return room
}

export function findPersonsMessage(room: Room, id: string): Entry {
  const entry = room.entries.get(id)
  if (entry?.kind === 'message' && entry.from.kind === 'person') return entry
  throw impossible(`No person's message in ${room.name} has the id "${id}".`, 'Use an id that `say` returned.')
}
