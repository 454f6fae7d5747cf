// The shapes that the gateway and the agents' operations share.
import { z } from 'zod'
import { optional } from '../../framework/switch/wire/shape.ts'
import { valueAt } from '../manifest/tree.ts'
import type { Addressing, AgentState, Bridge, NewRoom, RoomDetail, Visibility } from './state.ts'

/** Making a room waits for the homeserver and the chat app. */
export const CREATE_TIMEOUT = 60_000

export const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '')
export const names = z.array(z.string())
export const named = z.object({ id: z.string(), name: z.string() })
export const idsByName = z.array(named).transform((agents) => new Map(agents.map(({ name, id }) => [name, id])))
export const archived = optional(z.boolean(), 'archived rooms are taken for open ones').transform(Boolean)
const UNFORESEEN = 'Switch may refuse a room on a chat app that cannot take it'
/** What a server does not say of a chat app is taken to be possible. */
export const ability = optional(z.boolean(), UNFORESEEN).transform((able) => able !== false)
export const bridgeFields = z.object({
  display_name: z.string(),
  is_default: optional(z.boolean(), '"bridge: default" works only where there is one bridge'),
  status: optional(z.string(), UNFORESEEN),
  private_channel_needs_linked_account: optional(z.boolean(), UNFORESEEN),
})
export const creator = optional(z.string(), "documents cannot be edited with their creator's key")

/** The owner of what the server's own token registers, from 0.26. */
const SERVICE_ACCOUNT = 'Agent Bootstrap'
const NO_ADDRESSING = 'addressing is not checked'

const dimension = z.union([z.string(), z.array(z.unknown())]).default('*')
const rule = z.object({
  rooms: dimension,
  room_groups: dimension,
  users: dimension,
  agents: dimension,
  owner: z.boolean().default(false),
})

function addressingOf(rules: z.output<typeof rule>[]): Addressing {
  const everywhere = rules.filter(({ rooms, room_groups }) => rooms === '*' && room_groups === '*')
  if (rules.length === 0 || everywhere.some(({ users, agents }) => users === '*' && agents === '*')) return 'anyone'
  const isOwnerOnly = everywhere.some(({ owner, users, agents }) => owner && users.length + agents.length === 0)
  return rules.length === 1 && isOwnerOnly ? 'owner' : 'custom'
}

const policyRules = z.object({ rules: z.array(rule).nullish() }).transform(({ rules }) => addressingOf(rules ?? []))
const policyKind = z
  .object({ policy: z.string() })
  .transform(
    ({ policy }): Addressing => (policy.startsWith('owner') ? 'owner' : policy === 'anyone' ? 'anyone' : 'custom'),
  )

/** A null says that the agent has none of these, whereas a server without the feature leaves the field out. */
function withBlanks(agent: unknown): unknown {
  const blanks = Object.entries({ display_name: '', icon_url: '', addressing_policy: {} })
  const unset = blanks.filter(([field]) => valueAt(agent, [field]) === null)
  return unset.length > 0 ? { ...Object(agent), ...Object.fromEntries(unset) } : agent
}

export const agentDetail = z
  .preprocess(
    withBlanks,
    z.object({
      id: z.string(),
      description: optional(z.string(), "agents' descriptions are not checked"),
      display_name: optional(z.string(), 'display names are not checked'),
      icon_url: optional(z.string(), 'icons are not checked'),
      connector_type: optional(z.string(), 'every agent is taken for one that was made elsewhere'),
      owner_id: optional(z.string(), 'Switch may refuse a new room for one of its agents'),
      owner_name: optional(z.string(), 'an agent that no person owns is not pointed out'),
      addressing_policy: optional(policyRules, NO_ADDRESSING),
      // From 0.32 an agent is told this in place of the rules.
      addressing: optional(policyKind, NO_ADDRESSING),
      rooms: optional(z.array(z.object({ room_name: z.string() })), 'adopting an agent needs the gateway login'),
    }),
  )
  .transform(
    (agent): AgentState => ({
      id: agent.id,
      description: agent.description,
      displayName: agent.display_name,
      icon: agent.icon_url,
      addressing: agent.addressing ?? agent.addressing_policy,
      ownerId: agent.owner_id,
      isOwnedByNobody: agent.owner_name === SERVICE_ACCOUNT,
      isCustom: agent.connector_type === 'custom',
      rooms: agent.rooms?.map(({ room_name }) => room_name) ?? [],
    }),
  )

// To take unreadable instructions or an unreadable bridge for none would overwrite them, so those are needed.
export const roomFields = z.object({
  description: optional(z.string(), "rooms' descriptions are not checked"),
  instructions: text,
  bridge_id: text,
  agent_statuses: optional(z.record(z.string(), z.string()), 'every agent is taken to be running'),
  join_event_listeners: optional(names, 'join events are not checked'),
  connected_user_names: optional(names, "rooms' people are not checked"),
})

/** `nameOf` turns what the door calls an agent into its name. */
export function commonDetail(
  room: z.output<typeof roomFields>,
  members: string[],
  nameOf: (agent: string) => string,
): Omit<RoomDetail, 'roles'> {
  return {
    description: room.description,
    instructions: room.instructions,
    bridgeId: room.bridge_id || undefined,
    agents: members.map(nameOf),
    live: members.filter((agent) => !room.agent_statuses || room.agent_statuses[agent] === 'live').map(nameOf),
    listeners: room.join_event_listeners?.map(nameOf),
    users: room.connected_user_names,
  }
}

export function commonBridge(
  bridge: z.output<typeof bridgeFields>,
): Pick<Bridge, 'name' | 'isDefault' | 'isActive' | 'needsLinkedOwner'> {
  return {
    name: bridge.display_name,
    isDefault: bridge.is_default === true,
    isActive: (bridge.status ?? 'active') === 'active',
    needsLinkedOwner: bridge.private_channel_needs_linked_account === true,
  }
}

/** Whether `version` is known to be release 0.`minor` or later. It decides only what no server lists. */
export function isSince(version: string | undefined, minor: number): boolean {
  const [major = 0, found = 0] = version?.match(/\d+/g)?.map(Number) ?? []
  return major > 0 || found >= minor
}

export function visibilityFields(visibility: Visibility | undefined): object {
  return visibility ? { read_visibility: visibility.read, write_visibility: visibility.write } : {}
}

export function channelType(visibility: Visibility | undefined): string {
  return visibility?.read === 'private' ? 'channel_private' : 'channel_public'
}

export function newRoomFields(name: string, room: NewRoom): object {
  return {
    name,
    description: room.description,
    instructions: room.instructions || undefined,
    agent_names: room.agents,
    join_event_listeners: room.listeners,
    roles: Object.entries(room.roles).map(([role, settings]) => ({ name: role, ...settings })),
    // Without `internal_only`, Switch would bridge the room to its default chat app.
    ...(room.bridge
      ? {
          bridge_id: room.bridge.id,
          channel_type: channelType(room.visibility),
          user_names: room.users,
        }
      : { internal_only: true }),
    ...visibilityFields(room.visibility),
  }
}
