import type { Agent, Room, Rule, Speaker, User } from './model.ts'
import { holdersOf, roleIn } from './presence.ts'
import type { SwitchWorld } from './world.ts'

const NAME_CHARACTER = /[a-z0-9._-]/

const withoutEmphasis = (text: string): string => text.replace(/[*~]/g, '').toLowerCase()

/** `@name` counts anywhere and in any case, unless a character of a name follows it: a full stop is one. */
export function mentions(text: string, name: string | null | undefined): boolean {
  if (!name || !text.includes('@')) return false
  const plain = withoutEmphasis(text)
  const tag = `@${name.toLowerCase()}`
  for (let at = plain.indexOf(tag); at >= 0; at = plain.indexOf(tag, at + 1)) {
    if (!NAME_CHARACTER.test(plain[at + tag.length] ?? '')) return true
  }
  return false
}

export function mentionedNames(text: string): string[] {
  return [...new Set(withoutEmphasis(text).match(/(?<=@)[a-z0-9._-]+/g))]
}

export function isMentioned(world: SwitchWorld, room: Room, agent: Agent, text: string): boolean {
  if (!text.includes('@')) return false
  return [agent.name, room.members.get(agent)?.alias, roleIn(world, agent, room)].some((name) => mentions(text, name))
}

export function ownerOnly(owner_agents: boolean): Agent['policy'] {
  return {
    rules: [{ rooms: '*', room_groups: '*', users: [], agents: [], owner: true, owner_agents, platform: false }],
  }
}

const includes = (ids: Rule['rooms'], id: string): boolean => ids === '*' || ids.includes(id)

/** In a room that is not made yet, a rule that names rooms admits nobody. */
function someRule({ policy }: Agent, room: Room | undefined, matches: (rule: Rule) => boolean): boolean {
  if (!policy?.rules.length) return true
  return policy.rules.some((rule) => includes(rule.rooms, room?.id ?? '') && rule.room_groups === '*' && matches(rule))
}

export function admits(agent: Agent, from: Speaker, room: Room | undefined): boolean {
  return someRule(agent, room, (rule) => {
    if (from.kind === 'platform') return rule.platform
    if (from.kind === 'person') return (rule.owner && from.user === agent.owner) || includes(rule.users, from.id)
    return (rule.owner_agents && from.owner === agent.owner) || includes(rule.agents, from.id)
  })
}

/** Whether someone with a login may address the agent, as its owner or through a chat account of theirs. */
export function admitsUser(world: SwitchWorld, agent: Agent, user: User, room: Room | undefined): boolean {
  const accounts = [...world.people.values()].filter((person) => person.user === user)
  return someRule(agent, room, ({ owner, users }) => {
    return (owner && user === agent.owner) || users === '*' || accounts.some(({ id }) => users.includes(id))
  })
}

/** Whether `next` admits someone whom `current` does not. */
export function widens(next: Agent['policy'], current: Agent['policy']): boolean {
  if (!current?.rules.length) return false
  if (!next?.rules.length) return true
  const within = (inner: Rule['rooms'], outer: Rule['rooms']): boolean =>
    inner === '*' ? outer === '*' : inner.every((id) => includes(outer, id))
  const covers = (old: Rule, rule: Rule): boolean =>
    (['rooms', 'room_groups', 'users', 'agents'] as const).every((key) => within(rule[key], old[key])) &&
    (old.owner_agents || !rule.owner_agents) &&
    (old.platform || !rule.platform)
  return next.rules.some((rule) => !current.rules.some((old) => covers(old, rule)))
}

// Clients can tell Switch's own messages only by their text, so these open with the words that Switch uses.

export function refusalText(agent: Agent, from: Speaker): string {
  const unlinked = from.kind === 'person' && !from.user && agent.policy?.rules.some((rule) => rule.owner)
  return unlinked
    ? "I only take instructions from my owner, and this chat account isn't linked to a Switch user yet."
    : "You're not permitted to direct messages to me in this room — my operator has restricted who can address me here."
}

export function awayText(status: string): string {
  if (status === 'dormant') return 'Starting a session to handle this — one moment.'
  if (status === 'no_session') return "I'm not in an active session right now."
  if (status === 'awaiting_manual_poll') return 'I read room messages asynchronously, not in real time.'
  return "I'm currently offline — my connector isn't reporting in. I'll respond once it reconnects."
}

export function greeting(world: SwitchWorld, name: string): string {
  const greetings = [
    `Hey there! Tag @${name} if you need me.`,
    `Hi! Mention @${name} to get my attention.`,
    `Hello! Tag @${name} to loop me in.`,
    `Hey! Ping @${name} and I'll jump in.`,
  ]
  return greetings[Math.floor(world.random() * greetings.length)] as string
}

/** What `admin` says about mentions that reach nobody. */
export function warnings(world: SwitchWorld, room: Room, text: string): string[] {
  if (!text.includes('@')) return []
  const roles = [...room.roles.values()]
  const found = roles
    .filter((role) => mentions(text, role.name) && holdersOf(world, role).length === 0)
    .map((role) => `no agent currently holds the **${role.name}** role — your message may go unanswered.`)
  const absent = mentionedNames(text).filter((name) => {
    const agent = world.agents.get(name)
    return agent && !room.members.has(agent) && !roles.some((role) => role.name.toLowerCase() === name)
  })
  if (absent.length === 0) return found
  const [verb, pronoun] = absent.length === 1 ? ["isn't", 'it'] : ["aren't", 'them']
  return [...found, `**${absent.join('**, **')}** ${verb} in this room, so your message won't reach ${pronoun}.`]
}
