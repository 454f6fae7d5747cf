import { existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { z } from 'zod'
import { builtInPlugins } from '../agents/index.ts'
import type { Plugin } from '../framework/api/agent.ts'
import { ConfigError } from '../framework/base/errors.ts'
import { nearest } from '../rooms/manifest/faults.ts'

const SCRIPT = /\.[cm]?[jt]s$/

export function isPath(spec: string): boolean {
  return /^(\.{1,2}[\\/]|[\\/]|[A-Za-z]:[\\/])/.test(spec) || (SCRIPT.test(spec) && !spec.startsWith('@'))
}

/** One spelling for each plugin: a name stays as it is, and a path becomes absolute from the first folder that has it. */
export function locate(spec: string, ...folders: string[]): string {
  if (!isPath(spec)) return spec
  const paths = folders.map((folder) => resolve(folder, spec.replaceAll('\\', '/')))
  const isBare = !/^(\.|[\\/]|[A-Za-z]:)/.test(spec)
  // A package's name can end in ".js" too.
  return paths.find((path) => statSync(path, { throwIfNoEntry: false })) ?? (isBare ? spec : (paths[0] ?? spec))
}

/** A built-in plugin, a file or a package. */
export async function findPlugin(spec: string, dir: string): Promise<Plugin> {
  const builtIn = await findBuiltIn(spec, dir)
  if (builtIn) return builtIn
  const { loadPlugin } = await import('./load-plugin.ts')
  return loadPlugin(locate(spec, dir), dir)
}

/** The config schema of a built-in plugin. No code of the user's is run. */
export async function builtInSchema(spec: string, dir: string): Promise<z.ZodType | undefined> {
  return (await findBuiltIn(spec, dir))?.config
}

async function findBuiltIn(spec: string, dir: string): Promise<Plugin | undefined> {
  if (Object.hasOwn(builtInPlugins, spec)) return builtInPlugins[spec]?.()
  const meant = isPath(spec) ? undefined : nearest(spec, Object.keys(builtInPlugins))
  if (!meant || isInstalled(spec, dir)) return undefined
  throw new ConfigError(
    'unknown_plugin',
    `No built-in plugin or installed package is named "${spec}".`,
    `Did you mean "${meant}"?`,
  )
}

function isInstalled(name: string, dir: string): boolean {
  const parent = resolve(dir, '..')
  return existsSync(join(dir, 'node_modules', name)) || (parent !== dir && isInstalled(name, parent))
}
