import { z } from 'zod'
import { widens } from '../addressing.ts'
import { deleteAgent, managedBy, plainProfile, register, rotateKey } from '../agents.ts'
import { CHAT_APP } from '../chat-app.ts'
import { type Agent, type ApiKey, Rule, type User } from '../model.ts'
import { displayNameFrom, iconUrlFrom } from '../names.ts'
import { agentDetail, agentSummaries, agentSummary } from '../views.ts'
import { forbidden, Invalid, json, ok, printedTime, Refusal, type Reply } from '../wire.ts'
import { type Call, onlyWith, type Route, route } from './route.ts'

const text = z.string()
const Policy = z.object({ policy: z.object({ rules: z.array(Rule).default([]) }).nullish() })
const OtherAgent = z.object({
  name: text,
  description: text,
  display_name: text.nullish(),
  icon_url: text.nullish(),
  overwrite: z.boolean().default(false),
})

const managed = (call: Call): Agent => managedBy(call.user, call.world.agentById(call.param('agent')))

/** A route that sets one field of an agent, and answers with the agent. */
function setter(part: string, field: string, changes: (value: string | null) => Partial<Agent>): Route {
  const schema = z.object({ [field]: text.nullable() })
  return route(`PUT /gateway/agents/:agent/${part}`, (call) =>
    json(agentSummary(call.world, Object.assign(managed(call), changes(call.body(schema)[field] ?? null)))),
  )
}

function described(description: string | null): Partial<Agent> {
  if (!description?.trim()) throw new Refusal(400, 'description must not be blank')
  return { description: description.trim() }
}

function rotate(call: Call): Reply {
  const agent = managed(call)
  return json({ agent_id: agent.id, api_key: rotateKey(call.world, agent) })
}

function checkPolicy(user: User, agent: Agent, policy: Agent['policy']): void {
  if (agent.owner !== user && !agent.owner.isServiceAccount && widens(policy, agent.policy)) {
    throw forbidden("Only the agent's owner can let more people or agents address it.")
  }
  const isDead = ({ rooms, room_groups, users, agents, owner, owner_agents, platform }: Rule): boolean =>
    !rooms.length || !room_groups.length || !(users.length || agents.length || owner || owner_agents || platform)
  if (policy?.rules.some(isDead)) throw new Refusal(422, 'These rules can never let anyone in.')
}

function setPolicy(call: Call): Reply {
  const { world, user } = call
  const agent = managed(call)
  const policy = call.body(Policy).policy ?? null
  if (world.traits.inviteChecks) checkPolicy(user, agent, policy)
  agent.policy = policy
  // 0.9 accepts these two fields and ignores them.
  if (!world.traits.ownerRules) for (const rule of agent.policy?.rules ?? []) rule.owner = rule.owner_agents = false
  return json(agentDetail(world, agent))
}

function remove({ world, user }: Call, agent: Agent | undefined): Reply {
  if (!agent) throw new Invalid('Agent not found')
  deleteAgent(world, managedBy(user, agent))
  return ok()
}

function ownKey(call: Call): ApiKey {
  const key = [...call.world.keys.values()].find(({ id }) => id === call.param('key'))
  if (!key) throw new Invalid('API key not found')
  if (key.user !== call.user) throw forbidden('Not authorized to use this key')
  return key
}

export const gatewayRoutes: Route[] = [
  route('GET /gateway/agents', ({ world }) => json(agentSummaries(world))),
  route('POST /gateway/agents/register-other', (call) => {
    const { world, user } = call
    const details = { connector_type: 'external', integration_profile: plainProfile(world, 'session_passive') }
    const { agent, apiKey } = register(world, user, { ...call.body(OtherAgent), ...details })
    return json({ id: agent.id, api_key: apiKey, oauth_client_id: null })
  }),
  route('GET /gateway/agents/:agent', (call) =>
    json(agentDetail(call.world, call.world.agentById(call.param('agent')))),
  ),
  route('PUT /gateway/agents/:agent/addressing-policy', setPolicy),
  ...onlyWith(
    'icons',
    setter('icon', 'icon_url', (url) => ({ iconUrl: iconUrlFrom(url) })),
  ),
  ...onlyWith(
    'displayNames',
    setter('display-name', 'display_name', (name) => ({ displayName: displayNameFrom(name) })),
    setter('description', 'description', described),
  ),
  ...onlyWith('guardedGateway', route('POST /gateway/agents/:agent/key/rotate', rotate)),
  route('DELETE /gateway/agents/by-name/:name', (call) => remove(call, call.world.agents.get(call.param('name')))),
  route('DELETE /gateway/agents/:agent', (call) => remove(call, call.world.agentById(call.param('agent')))),
  route('GET /gateway/api-keys', ({ world, user }) => {
    const keys = [...world.keys.values()].filter((key) => key.user === user)
    return json(
      keys.map(({ id, label, agent, createdAt }) => {
        return {
          id,
          label,
          type: agent ? 'agent' : 'registration',
          key_prefix: id.slice(-12),
          created_at: printedTime(createdAt),
        }
      }),
    )
  }),
  route('POST /gateway/api-keys', (call) => {
    const { id, label, secret, createdAt } = call.world.issueKey(call.user, call.body(z.object({ label: text })).label)
    return json({ id, label, key: secret, created_at: printedTime(createdAt) })
  }),
  route('GET /gateway/api-keys/:key/reveal', (call) => json({ key: ownKey(call).secret })),
  route('DELETE /gateway/api-keys/:key', (call) => {
    call.world.keys.delete(ownKey(call).secret)
    return ok()
  }),
  route('GET /gateway/collaborations', ({ world }) =>
    json(
      world.bridges.map((bridge) => ({
        bridge_id: bridge.id,
        bridge_type: CHAT_APP,
        display_name: bridge.name,
        status: bridge.running ? 'active' : 'inactive',
        ...(world.traits.connections && {
          channel_creation_supported: true,
          channel_creation_enabled: bridge.channels !== 'none',
        }),
        ...(world.traits.closedRooms && {
          private_channels_supported: bridge.channels !== 'public',
          private_channel_needs_linked_account: bridge.channels === 'linked',
        }),
        agent_greetings_enabled: true,
        is_default: bridge.isDefault,
        room_count: [...world.rooms.values()].filter((room) => room.bridge === bridge).length,
        created_at: printedTime(0),
      })),
    ),
  ),
]
