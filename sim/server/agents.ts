import { ownerOnly } from './addressing.ts'
import { closeConnection } from './connections.ts'
import { Feed } from './feed.ts'
import type { Agent, Profile, User } from './model.ts'
import { checkNotReserved, displayNameFrom, iconUrlFrom } from './names.ts'
import { forbidden, Refusal } from './wire.ts'
import type { SwitchWorld } from './world.ts'

export interface Registration {
  name: string
  description: string
  connector_type: string
  integration_profile: Profile
  display_name?: string | null
  icon_url?: string | null
  overwrite?: boolean
}

export function plainProfile(world: SwitchWorld, connection_model: Profile['connection_model']): Profile {
  return {
    connection_model,
    message_exchange: true,
    pre_invocation_mediation: [],
    post_invocation_mediation: [],
    event_reporting: [],
    ...(world.traits.tasks && { task_protocol: { can_delegate: true, can_accept: true } }),
    command_capabilities: { reset: 'unsupported', compact: 'unsupported', interrupt: 'unsupported' },
  }
}

export function serviceAccount(world: SwitchWorld): User {
  const account = { name: 'Agent Bootstrap', email: 'agent-bootstrap@switch.local', password: world.hex() }
  return world.addUser({ ...account, role: 'user', isServiceAccount: true })
}

export function register(
  world: SwitchWorld,
  owner: User,
  registration: Registration,
): { agent: Agent; apiKey: string } {
  const { name, description, connector_type: connectorType, integration_profile: profile } = registration
  if (!/^[a-z0-9][a-z0-9._-]*$/.test(name)) {
    throw new Refusal(
      400,
      `Invalid agent name: '${name}'. Use only lowercase letters, digits, dots, hyphens, and underscores.`,
    )
  }
  const existing = world.agents.get(name)
  if (existing && (!registration.overwrite || (world.traits.workspaces && existing.owner !== owner))) {
    const fix = 'Pass overwrite=True to re-register (rotates API key, replaces integration profile).'
    throw new Refusal(409, `Agent already exists: '${name}'. ${fix}`)
  }
  checkNotReserved(world, 'Agent name', name)
  const { displayNames, icons } = world.traits
  const displayName = (displayNames && displayNameFrom(registration.display_name)) || (existing?.displayName ?? null)
  const iconUrl = (icons && iconUrlFrom(registration.icon_url)) || (existing?.iconUrl ?? null)
  const details = { description, connectorType, profile, displayName, iconUrl }
  const agent: Agent = existing
    ? Object.assign(existing, details)
    : {
        ...details,
        kind: 'agent',
        id: world.uuid(),
        name,
        sender: `@switch-agent-${world.hex().slice(-8)}:localhost`,
        owner,
        policy: world.traits.ownerRules ? ownerOnly(world.traits.workspaces) : null,
        createdAt: world.clock.now(),
        feed: new Feed(world.traits, world.clock),
        connections: new Map(),
        bindings: new Map(),
        lastSeen: new Map(),
      }
  world.agents.set(name, agent)
  world.revokeKeys(agent)
  return { agent, apiKey: world.issueKey(owner, name, agent).secret }
}

export function deleteAgent(world: SwitchWorld, agent: Agent): void {
  world.agents.delete(agent.name)
  world.revokeKeys(agent)
  for (const room of world.rooms.values()) room.members.delete(agent)
  for (const document of world.documents.values()) if (document.creator === agent) document.creator = undefined
  if (!world.traits.socket) return
  for (const connection of agent.connections.values()) closeConnection(connection, 'closed', 'the agent was deleted')
}

/** Connections made with the old key end. */
export function rotateKey(world: SwitchWorld, agent: Agent): string {
  world.revokeKeys(agent)
  for (const connection of agent.connections.values()) closeConnection(connection, 'closed', 'the key was re-issued')
  return world.issueKey(agent.owner, agent.name, agent).secret
}

export function managedBy(user: User, agent: Agent): Agent {
  if (user.role !== 'admin' && agent.owner !== user)
    throw forbidden("Only the agent's owner or an admin can change it.")
  return agent
}
