import { type Claim, isOpen, type View } from './view.ts'

/** The share of the TTL for which a read lets a member hold. The rest allows for clocks that run at different rates. */
export const VALID_SHARE = 0.9

/** A claim of this member's, as one read shows it. Times are on the monotonic clock. */
export interface Standing {
  view: View
  own: Claim
  /** When Switch acknowledged the claim. */
  postedAt: number
  ttl: number
}

export function openRivals(view: View, own: Claim): Claim[] {
  return [...view.claims.values()].filter((claim) => claim !== own && isOpen(claim))
}

function latest(times: number[]): number {
  return times.reduce((a, b) => Math.max(a, b), Number.NEGATIVE_INFINITY)
}

/** How long a claim may go on holding unheard. Of one that does not say, the longest that any has stated is assumed. */
function ttlOf({ view, ttl }: Standing, claim?: Claim): number {
  return Math.max(ttl, claim?.ttl ?? view.longestTtl)
}

/** The rules that keep a second holder out. The simulation removes each in turn, to show that it would notice. */
export const SAFETY_RULES = {
  /** A holder has answered this claim. */
  isRefused(own: Claim): boolean {
    return own.refused === true
  },

  /** When every open rival, and any holder too far back to see or not on the roster, has had its full TTL. */
  rivalsSilentAt(standing: Standing): number {
    const { view, own, postedAt, ttl } = standing
    return latest([
      ...openRivals(view, own).map((rival) => Math.max(rival.firstSeen, postedAt) + ttlOf(standing, rival)),
      ...(view.grounded ? [] : [postedAt + ttlOf(standing)]),
      // An agent outside the group is not trusted to say for how long the members must wait.
      ...(view.hasUnlistedRival ? [postedAt + ttl] : []),
    ])
  },

  /** When every claim that another's `won` closed must have stopped holding, though it may not know. */
  oustedGoneAt(standing: Standing): number {
    const undropped = [...standing.view.claims.values()].filter((claim) => !claim.dropped)
    return latest(undropped.map((claim) => (claim.oustedAt ?? Number.NEGATIVE_INFINITY) + ttlOf(standing, claim)))
  },

  /** Whether the read after this member's `won` lets it hold: nobody else won meanwhile. */
  confirms({ view, own }: Standing, fence: number): boolean {
    if (!isOpen(own)) return false
    return ![...view.claims.values()].some(
      (claim) => claim !== own && claim.fence !== undefined && (isOpen(claim) || claim.fence >= fence),
    )
  },
}

export type SafetyRules = typeof SAFETY_RULES

/** Whether to make way for a rival that has just won, or a better one that may yet. This only serves progress. */
export function shouldYield({ view, own, postedAt, ttl }: Standing, now: number): boolean {
  const rank = own.line?.rank ?? 0
  return openRivals(view, own).some((rival) => {
    if (rival.fence !== undefined) return (rival.wonAt ?? Number.NEGATIVE_INFINITY) >= postedAt
    if (!rival.line || rival.refused || now - rival.firstSeen >= ttl) return false
    return rival.line.rank < rank || (rival.line.rank === rank && rival.key < own.key)
  })
}

/** Above every fence seen, and no lower than the server's clock, which covers those that are out of reach. */
export function nextFence({ view, own }: Standing): number {
  return Math.max(view.highestFence + 1, own.line?.at ?? 0)
}
