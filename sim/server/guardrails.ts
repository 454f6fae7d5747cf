import type { Agent, Room } from './model.ts'
import { forbidden, Refusal } from './wire.ts'
import type { SwitchWorld } from './world.ts'

const DAY_MS = 86_400_000
const LONGEST_MESSAGE = 65_536
const BURST = 30
const POSTS_PER_SECOND = 2

export interface Redaction {
  pattern: string | RegExp
  replacement: string
}

export function redacted({ redactions }: SwitchWorld, text: string): string {
  return [...redactions].reduce((rest, { pattern, replacement }) => {
    const everywhere = typeof pattern === 'string' ? pattern : new RegExp(pattern, `${pattern.flags.replace('g', '')}g`)
    return rest.replaceAll(everywhere, () => replacement)
  }, text)
}

/** What Switch says of a spent budget that covers the agent, if there is one. */
export function budgetRefusal({ spentBudgets, clock }: SwitchWorld, agent: Agent): string | undefined {
  const spent = [...spentBudgets].find((budget) => (budget.agent ?? agent) === agent)
  if (!spent) return undefined
  const resets = new Date(clock.now() + DAY_MS).toISOString().slice(0, 10)
  const whose = spent.agent ? `Agent ${agent.name}` : 'This workspace'
  return `${whose} has reached its budget of 1,000 messages per 24h. It resets at ${resets} 00:00 UTC.`
}

export const isReadOnly = ({ traits }: SwitchWorld, room: Room): boolean =>
  traits.closedRooms && room.archivedAt !== null

/** One allowance covers all of an agent's rooms. */
function drawOnAllowance({ clock }: SwitchWorld, agent: Agent): void {
  const now = clock.monotonic()
  const { posts, at } = agent.allowance ?? { posts: BURST, at: now }
  const left = Math.min(BURST, posts + ((now - at) / 1000) * POSTS_PER_SECOND)
  if (left < 1) {
    const pace = `${BURST} at once, then ${POSTS_PER_SECOND} a second`
    throw new Refusal(429, `Messages are coming faster than Switch accepts from one sender (${pace}). Wait 1 second.`)
  }
  agent.allowance = { posts: left - 1, at: now }
}

/** Refuses a post that a budget, a guardrail, the room's state or a sender's limits rule out. No refusal has `Retry-After`. */
export function admitPost(world: SwitchWorld, room: Room, agent: Agent, body: string): void {
  const overBudget = budgetRefusal(world, agent)
  if (overBudget) throw new Refusal(429, overBudget)
  if (isReadOnly(world, room)) throw forbidden(`Room '${room.name}' is archived: it is read-only. Do not retry.`)
  const matches = (pattern: string | RegExp): boolean =>
    typeof pattern === 'string' ? body.includes(pattern) : body.search(pattern) >= 0
  if ([...world.blocks].some(({ pattern }) => matches(pattern))) {
    throw new Refusal(422, 'blocked by Switch Trust (policy violation)')
  }
  if (!world.traits.sendLimits) return
  const { length } = [...body]
  if (length > LONGEST_MESSAGE) {
    const [size, limit] = [length, LONGEST_MESSAGE].map((count) => count.toLocaleString('en-US'))
    throw new Refusal(422, `This message is ${size} characters long, and Switch accepts at most ${limit}.`)
  }
  drawOnAllowance(world, agent)
}
