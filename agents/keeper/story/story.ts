import type { Note, Piece } from '../api-types.ts'
import { defaultHost } from '../config.ts'
import type { Line, LineOf } from '../lines.ts'
import { DAY } from '../time.ts'
import { ofType } from './book.ts'
import { type Errand, errandsOf } from './favors.ts'
import { type Friend, friendsOf } from './friends.ts'
import { notesOf } from './notes.ts'
import { shellOf } from './shell.ts'
import { ownVisitIn, type Visit, visitsOf } from './visits.ts'

/** What the lines that a story is told from leave out. */
export interface Forgotten {
  /** Lines earlier than this may be missing. */
  readonly before: number
  readonly favors: number
}

export const NOTHING: Forgotten = { before: 0, favors: 0 }

/** What has happened to Hermit. It depends only on the lines and the roster, so every keeper tells the same one. */
export interface Story {
  /** By host id, sorted. */
  friends: Friend[]
  hostOf(agent: string): string
  visits: Visit[]
  /** Each host's latest visit, by agent name. */
  lastVisits: Map<string, Visit>
  errands: Errand[]
  /** How many there have ever been. */
  favorsLeft: number
  notes: Note[]
  shell: Piece[]
  /** Each person's last word on it, by sender id. Hermit is silent while any of them has said "mute". */
  mutes: Map<string, { muted: boolean; saidAt: number }>
  muted: boolean
  nudges: LineOf<'NUDGE_SENT'>[]
  overlaps: LineOf<'OVERLAP_SUGGESTED'>[]
  /** When the newest line was written. */
  updatedAt: number
  /** Of earlier times it has only what still matters. */
  wholeSince: number
}

function mutesOf(lines: readonly Line[]): Story['mutes'] {
  const mutes: Story['mutes'] = new Map()
  for (const { at, data } of ofType(lines, 'MUTE_CHANGED')) {
    const saidAt = Date.parse(data.said_at)
    // A word from the far future could never be taken back.
    if (saidAt > at + DAY || saidAt <= (mutes.get(data.sender)?.saidAt ?? 0)) continue
    mutes.set(data.sender, { muted: data.muted, saidAt })
  }
  return mutes
}

export function storyOf(lines: readonly Line[], members: readonly string[], forgotten = NOTHING): Story {
  const friends = friendsOf(lines, members)
  const hostOf = (agent: string): string => friends.get(agent)?.host ?? defaultHost(agent)
  const visits = visitsOf(lines, hostOf)
  const errands = errandsOf(lines, ownVisitIn(visits))
  const mutes = mutesOf(lines)
  return {
    friends: [...friends.values()].sort((a, b) => (a.host < b.host ? -1 : 1)),
    hostOf,
    visits,
    lastVisits: new Map(visits.map((visit) => [visit.agent, visit])),
    errands,
    favorsLeft: errands.length + forgotten.favors,
    notes: notesOf(lines, visits, hostOf),
    shell: shellOf(visits, errands),
    mutes,
    muted: [...mutes.values()].some(({ muted }) => muted),
    nudges: ofType(lines, 'NUDGE_SENT'),
    overlaps: ofType(lines, 'OVERLAP_SUGGESTED'),
    updatedAt: lines.at(-1)?.at ?? 0,
    wholeSince: forgotten.before,
  }
}
