import { ConfigError, hasCode, SwitchAgentsError } from '../framework/base/errors.ts'
import { SwitchError } from '../framework/switch/wire/refusals.ts'
import { Access, type Connection, type Site } from './bootstrap/access.ts'
import { GATEWAY_LOGIN } from './bootstrap/actors.ts'
import { observe } from './bootstrap/observe.ts'
import type { ServerState } from './bootstrap/state.ts'
import { suggest } from './manifest/faults.ts'

/** Gives an agent a new key and stores it. The old one stops working at once, wherever it is. */
export function rotateKey(site: Site, name: string, connection?: Connection): Promise<void> {
  return changeKey(site, name, connection, (access, state) => replaceKey(access, state, name))
}

/** Replaces an agent's key with one that nobody keeps. The agent stays in its rooms, so its history still counts. */
export function revokeKey(site: Site, name: string, connection?: Connection): Promise<void> {
  return changeKey(site, name, connection, async (access, state) => {
    await replaceKey(access, state, name)
    forgetKey(site, name)
  })
}

/** Removes an agent from the server, which frees its name. */
export function deleteAgent(site: Site, name: string, connection?: Connection): Promise<void> {
  return changeKey(site, name, connection, async (access, state) => {
    if (state.keys.has(name)) {
      const { client } = access.door(name)
      await client.http.request('DELETE', client.path)
    } else if (access.gateway) await access.gateway.deleteAgent(name)
    else
      throw new ConfigError('no_key', `This machine has no working key for ${name}.`, `To delete it, ${GATEWAY_LOGIN}.`)
    forgetKey(site, name)
  })
}

export function forgetKey({ home }: Pick<Site, 'home'>, name: string): void {
  home.updateCredentials(({ agents }) => delete agents[name])
}

async function changeKey(
  site: Site,
  name: string,
  connection: Connection | undefined,
  change: (access: Access, state: ServerState) => Promise<void>,
): Promise<void> {
  const entry = new Map(Object.entries(site.manifest.agents)).get(name)
  // The agent may have left the manifest already, and no room matters here.
  const agents = { ...site.manifest.agents, [name]: entry ?? { external: false, plugins: [] } }
  const access = await Access.open({ ...site, manifest: { agents, rooms: {} } }, connection)
  const unlock = await site.home.lock()
  try {
    const state = await observe(access)
    const agent = state.agents.get(name)
    if (entry?.external || agent?.isCustom === false) {
      throw new ConfigError(
        'external_agent',
        `${name} was made elsewhere, and this would break it.`,
        'Manage it in Switch Console.',
      )
    }
    if (!agent && !entry) {
      throw new ConfigError(
        'unknown_agent',
        `No agent named ${name} was found.`,
        suggest(name, Object.keys(site.manifest.agents)),
      )
    }
    if (!agent && !state.isBlind) {
      throw new SwitchAgentsError(
        'unknown_agent',
        `${name} is not on the server.`,
        '"switch-agents bootstrap" registers it.',
      )
    }
    await change(access, state)
  } finally {
    unlock()
  }
}

/** The gateway is asked first: it needs no token, serves an admin for anyone's agent, and cuts off whoever has the old key. */
async function replaceKey(access: Access, state: ServerState, name: string): Promise<void> {
  const { gateway, site } = access
  const agent = state.agents.get(name)
  if (gateway && agent) {
    try {
      return await access.storeKey(name, async () => ({ id: agent.id, apiKey: await gateway.rotateKey(agent.id) }))
    } catch (error) {
      const hasNoRoute = error instanceof SwitchError && (error.status === 404 || error.status === 405)
      if (!hasNoRoute && !(state.hasToken && hasCode(error, 'forbidden'))) throw error
    }
  }
  if (!state.hasToken) {
    const reason = gateway
      ? 'On this server only registration can replace a key.'
      : 'Replacing a key needs a registration token.'
    throw new ConfigError('no_token', reason, 'Set SWITCH_REGISTRATION_TOKEN.')
  }
  const spec = site.manifest.agents[name]
  // Registration would blank a description that is left out, and keeps the rest of the profile.
  return access.register(name, agent ? { description: agent.description ?? spec?.description } : (spec ?? {}), true)
}
