import { basename } from 'node:path'
import { ConfigError } from '../../framework/base/errors.ts'
import { suggest } from '../../rooms/manifest/faults.ts'
import { AGENT_NAME, type Manifest } from '../../rooms/manifest/schema.ts'
import { isPath, locate } from '../plugins.ts'

/** Who plays in `dev`, and the manifest to bootstrap for them. */
export interface Cast {
  manifest: Manifest
  agents: string[]
  /** A plugin to run in place of the agents' own, as `locate` spells it. */
  plugin?: string
  /** The agents' rooms, in the manifest's order. */
  rooms: string[]
}

const SPARE_ROOM = 'general'

/** `wanted` is an agent's name or a plugin. Without it, every agent that runs a file of the user's takes part. */
export function castOf(manifest: Manifest, dir: string, wanted?: string): Cast {
  const running = (fits: (spec: string) => boolean): string[] =>
    Object.entries(manifest.agents).flatMap(([name, { plugins }]) =>
      plugins.some(({ plugin }) => fits(plugin)) ? [name] : [],
    )
  if (wanted === undefined) {
    const agents = running(isPath)
    if (agents.length > 0) return withRoom(manifest, agents)
    const fix = 'Write one with "switch-agents new <name>", or name an agent or a plugin: "switch-agents dev echo".'
    throw new ConfigError('no_plugin', 'No agent in the manifest runs a plugin file.', fix)
  }
  if (Object.hasOwn(manifest.agents, wanted)) {
    const runnable = running(() => true)
    if (runnable.includes(wanted)) return withRoom(manifest, [wanted])
    throw new ConfigError('no_plugin', `The manifest names no plugin for ${wanted}.`, suggest(wanted, runnable))
  }
  const plugin = locate(wanted, '.', dir)
  const agents = running((spec) => locate(spec, dir) === plugin)
  if (agents.length > 0) return { ...withRoom(manifest, agents), plugin }
  const stem = basename(plugin).replace(/\.[cm]?[jt]s$/, '')
  const name = AGENT_NAME.test(stem) && !Object.hasOwn(manifest.agents, stem) ? stem : 'dev-agent'
  const guest = { external: false, addressing: 'anyone' as const, plugins: [{ plugin, config: {} }] }
  return { ...withRoom({ agents: { [name]: guest }, rooms: {} }, [name]), plugin }
}

function withRoom(manifest: Manifest, agents: string[]): Cast {
  const rooms = Object.entries(manifest.rooms).flatMap(([name, room]) =>
    room.agents.some((agent) => agents.includes(agent)) ? [name] : [],
  )
  if (rooms.length > 0) return { manifest, agents, rooms }
  const spare = { agents, users: [], roles: {}, documents: {} }
  return { manifest: { ...manifest, rooms: { ...manifest.rooms, [SPARE_ROOM]: spare } }, agents, rooms: [SPARE_ROOM] }
}
