import type { Grant } from '../../api/lease.ts'
import type { Alarm } from '../../base/alarm.ts'
import { age, type Stamp } from '../../base/clock.ts'
import { claimKey, formatLeaseLine } from './lines.ts'
import type { LeasePort } from './port.ts'
import { nextFence, openRivals, type SafetyRules, type Standing, shouldYield, VALID_SHARE } from './rules.ts'
import type { Setback } from './setbacks.ts'
import { type Claim, isOpen, type View } from './view.ts'

/** What a claim is fought and defended with. */
export interface Arena {
  port: LeasePort
  lease: string
  ttl: number
  watch: true | undefined
  rules: SafetyRules
  alarm: Alarm
  /** Reads the room. `sent` is when the request left. */
  read(): Promise<{ view: View; sent: Stamp }>
}

/** A claim that has won. It lasts through outages, so it can span several grants. */
export interface Tenure {
  readonly id: string
  readonly view: View
  readonly own: Claim
  readonly fence: number
  readonly previous: Grant['previous']
  /** The member holds for the valid share of a TTL from here. */
  confirmed: Stamp
  /** The view's `serial` at that read. */
  serial: number
  readonly answered: Set<Claim>
}

/** Why a claim did not win: a holder answered it, it made way or was no longer wanted, or something went wrong. */
export type Defeat = 'refused' | 'withdrawn' | Setback

/** Posts a claim and sees it through. A defeat, or a rejection, means that the caller must drop it. */
export async function contest(arena: Arena, id: string, rank: number, wanted: () => boolean): Promise<Tenure | Defeat> {
  const { port, lease, ttl, rules } = arena
  const { clock } = port
  await port.post(formatLeaseLine({ type: 'claim', lease, id, rank, ttl }))
  const postedAt = clock.monotonic()

  for (;;) {
    const { view, sent } = await arena.read()
    const own = view.claims.get(claimKey(port.self, id))
    // With its own line out of reach, the member may have missed an answer to it.
    if (!own?.line?.inReach) return 'unseen'
    if (rules.isRefused(own)) return 'refused'
    if (!isOpen(own)) return 'ousted'
    const standing: Standing = { view, own, postedAt, ttl }
    if (!wanted() || view.standsAside || shouldYield(standing, clock.monotonic())) return 'withdrawn'
    const clearAt = Math.max(rules.rivalsSilentAt(standing), rules.oustedGoneAt(standing))
    if (sent.monotonic >= clearAt) return declare(arena, id, standing, sent)
    await arena.alarm.sleep(Math.min(clearAt - clock.monotonic(), ttl / 6))
  }
}

async function declare(arena: Arena, id: string, standing: Standing, confirmed: Stamp): Promise<Tenure | Defeat> {
  const { port, lease, ttl, rules } = arena
  const { view, own } = standing
  const { serial } = view
  const fence = nextFence(standing)
  const over = openRivals(view, own).map((rival) => rival.key)
  await port.post(formatLeaseLine({ type: 'won', lease, id, over, fence, watch: arena.watch, ttl }))

  const after = await arena.read()
  if (after.view !== view) return 'unseen'
  if (rules.isRefused(own)) return 'refused'
  if (view.standsAside) return 'withdrawn'
  if (!rules.confirms(standing, fence)) return 'crossed'
  if (age(port.clock, confirmed) >= VALID_SHARE * ttl) return 'slow'
  return { id, view, own, fence, previous: describe(view.predecessor(own)), confirmed, serial, answered: new Set() }
}

function describe(claim: Claim | undefined): Grant['previous'] {
  if (claim?.sender === undefined || claim.fence === undefined) return undefined
  return { holder: claim.sender, fence: claim.fence, released: claim.end === 'released' }
}

/** Reads the room and answers any rivals. It moves `confirmed` on only when none is left to answer. */
export async function defend(arena: Arena, tenure: Tenure, held: () => boolean): Promise<'kept' | 'lapsed' | 'lost'> {
  const { port, lease, rules, ttl, watch } = arena
  const { id, own, fence, answered } = tenure
  for (;;) {
    const { view, sent } = await arena.read()
    if (view !== tenure.view || !isOpen(own) || rules.isRefused(own) || view.standsAside) return 'lost'
    const holding = held()
    // After a lapse, even a claim that has since been dropped may have held in between.
    if (!holding && view.serial !== tenure.serial) return 'lost'
    const rivals = openRivals(view, own).filter((rival) => !answered.has(rival))
    if (rivals.length === 0) {
      tenure.confirmed = sent
      tenure.serial = view.serial
      for (const rival of answered) if (!isOpen(rival)) answered.delete(rival)
      return holding ? 'kept' : 'lapsed'
    }
    if (!holding) return 'lost'
    const against = rivals.map((rival) => rival.key)
    const keep = formatLeaseLine({ type: 'keep', lease, id, against, fence, watch, ttl })
    // The rivals ignore the answer if this member has been taken off the roster.
    await Promise.all([port.post(keep), port.refreshMembers()])
    if (!held()) return 'lost'
    for (const rival of rivals) answered.add(rival)
  }
}
