import type { z } from 'zod'
import type { Plugin } from '../api/agent.ts'

/** Only adds types: `config` in `setup` is what the schema gives. */
export function definePlugin<Schema extends z.ZodType = z.ZodUnknown>(plugin: Plugin<Schema>): Plugin<Schema> {
  return plugin
}

export function isPlugin(value: unknown): value is Plugin {
  const { name, setup } = (value ?? {}) as Partial<Plugin>
  return typeof name === 'string' && name !== '' && typeof setup === 'function'
}
