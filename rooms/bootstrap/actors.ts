// Who makes a change. From 0.32 only someone whom an agent's addressing admits may put it in a room, admin or not.
import type { Actor, ServerState } from './state.ts'

export const GATEWAY_LOGIN = 'set SWITCH_GATEWAY_EMAIL and SWITCH_GATEWAY_PASSWORD'

/** The gateway, then a key for each owner among `agents`: an agent has its owner's rights. */
export function actorsAmong(state: ServerState, keys: Set<string>, agents: string[]): Actor[] {
  const own = agents.filter((name) => keys.has(name))
  const distinct = own.filter(
    (name, index) => own.findIndex((other) => ownerOf(state, other) === ownerOf(state, name)) === index,
  )
  return state.gateway ? [undefined, ...distinct] : distinct
}

/**
 * Who makes a room, and the members that it is sure to be allowed. One refusal would fail the whole room, so the rest
 * are invited afterwards. Agents whose key is here count first, since nobody else may be able to add them later.
 */
export function founding(state: ServerState, keys: Set<string>, members: string[]): { by: Actor; agents: string[] } {
  const options = actorsAmong(state, keys, [...members, ...keys]).map((by) => {
    const agents = members.filter((member) => admits(state, member, by))
    return { by, agents, own: agents.filter((name) => keys.has(name)).length }
  })
  const [best] = options.sort((a, b) => b.own - a.own || Math.sign(b.agents.length) - Math.sign(a.agents.length))
  // A room needs an agent, and an older server or a custom policy may allow one after all.
  return { by: best?.by, agents: best?.agents.length ? best.agents : members.slice(0, 1) }
}

/** What to do when Switch will not put these agents in a room. */
export function invitationAdvice(state: ServerState, members: string[]): string {
  const closed = members.filter((name) => state.agents.get(name)?.addressing !== 'anyone').join(', ')
  const login = state.gateway
    ? 'log in as someone who is in the room, or as an admin'
    : `${GATEWAY_LOGIN} to an admin's login`
  if (!closed) return `To bring agents in, ${login}.`
  return `Only someone who may mention ${closed} can add it to a room, and an admin is no exception. Have its owner add it, or open it ("addressing: anyone", with the gateway login). If you are not in the room, ${login}.`
}

function admits(state: ServerState, member: string, actor: Actor): boolean {
  const agent = state.agents.get(member)
  if (!agent || agent.addressing === 'anyone' || member === actor) return true
  return agent.addressing === 'owner' && agent.ownerId === ownerOf(state, actor)
}

function ownerOf(state: ServerState, actor: Actor): string | undefined {
  return actor === undefined ? state.gateway?.userId : state.agents.get(actor)?.ownerId
}
