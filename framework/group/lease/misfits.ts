import { claimKey } from './lines.ts'
import type { LeasePort } from './port.ts'
import { isOpen, type SeenLine, type View } from './view.ts'

export const STANDS_ASIDE =
  "The room's roster does not name this agent, and agents that it names use this lease, so this one stands aside. Add it to a group in the manifest and run bootstrap."

/** Notices agents that contend for the lease with another configuration, and says so. */
export class Misfits {
  /** Agents whose lines have been seen. */
  readonly #contenders = new Set<string>()

  constructor(
    private readonly port: LeasePort,
    private readonly ttl: number,
  ) {}

  /** Call after each read, with the lines of agents outside the group. */
  review(view: View, outsiders: readonly SeenLine[]): void {
    const { port } = this
    const isListed = port.isListed(port.self)
    for (const { sender } of outsiders) this.#contenders.add(sender)
    for (const { sender } of view.claims.values()) if (sender) this.#contenders.add(sender)
    view.standsAside = !isListed && [...this.#contenders].some((agent) => port.isListed(agent))
    if (view.standsAside) port.warn(STANDS_ASIDE)

    const unlisted = isListed ? undecided(outsiders, view).filter(({ sender }) => !port.isListed(sender)) : []
    view.hasUnlistedRival = unlisted.length > 0
    for (const { sender } of unlisted) {
      port.warn(`${sender} claims this lease but is not on the room's roster. Add it to a group, or stop it.`)
    }
    for (const claim of view.claims.values()) {
      if (claim.sender && claim.sender !== port.self && isOpen(claim)) this.#compare(claim.sender, claim.ttl)
    }
  }

  #compare(agent: string, ttl: number | undefined): void {
    if (ttl === this.ttl) return
    const own = `${this.ttl} ms`
    this.port.warn(
      ttl === undefined
        ? `${agent} runs a release that does not state its ttl. Unless that is ${own}, as here, both can hold this lease. Upgrade it.`
        : `${agent} has a ttl of ${ttl} ms for this lease and this agent has ${own}, so a takeover waits for the longer. Give every member the same.`,
    )
  }
}

/** The lines of claims that have not been dropped, and that no member has since waited out. */
function undecided(outsiders: readonly SeenLine[], view: View): SeenLine[] {
  const keyOf = ({ sender, line }: SeenLine): string => claimKey(sender, line.id)
  const dropped = new Set(outsiders.filter(({ line }) => line.type === 'drop').map(keyOf))
  return outsiders.filter((seen) => seen.at >= view.lastWinAt && !dropped.has(keyOf(seen)))
}
