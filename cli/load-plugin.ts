import { existsSync } from 'node:fs'
import { isAbsolute, join, resolve } from 'node:path'
import type { Plugin } from '../framework/api/agent.ts'
import { ConfigError, hasCode, messageOf, SwitchAgentsError } from '../framework/base/errors.ts'
import { isPlugin } from '../framework/plugin/define.ts'

const isPath = (spec: string): boolean => spec.startsWith('.') || isAbsolute(spec) || /\.[cm]?[jt]sx?$/.test(spec)

/**
 * Loads a plugin from a file or a package. It gets this very copy of `switch-agents`, so it needs no install of
 * its own, and nothing is written beside it.
 */
export async function loadPlugin(spec: string, baseDir: string): Promise<Plugin> {
  const path = resolve(baseDir, spec.replaceAll('\\', '/'))
  const target = isPath(spec) && (existsSync(path) || !/^@?[\w-]+\//.test(spec)) ? path : spec
  const { createJiti } = await import('jiti')
  const virtualModules = {
    'switch-agents': await import('../framework/index.ts'),
    'switch-agents/ai': await import('../ai/index.ts'),
    'switch-agents/brain': await import('../framework/brain/index.ts'),
  }
  const jiti = createJiti(join(resolve(baseDir), 'plugin.js'), { virtualModules, fsCache: false })
  if (!jiti.esmResolve(target, { try: true })) {
    const fix = isPath(spec)
      ? 'Check the path.'
      : `Install it with \`npm install ${spec}\`, or write a file as ./${spec}.ts.`
    throw new ConfigError(
      'plugin_not_found',
      `There is no plugin ${isPath(spec) ? `at ${path}` : `named ${spec}`}.`,
      fix,
    )
  }
  const loaded = await jiti.import(target, { default: true }).catch((error) => {
    if (error instanceof SwitchAgentsError) throw error
    const fix = hasCode(error, 'MODULE_NOT_FOUND', 'ERR_MODULE_NOT_FOUND')
      ? 'Install what it imports.'
      : 'Correct the file.'
    const said = messageOf(error)
      .replace(/\nRequire stack:.*/s, '')
      .trim()
    throw new ConfigError('bad_plugin', `The plugin ${spec} could not be loaded: ${said}.`, fix, { cause: error })
  })
  if (isPlugin(loaded)) return loaded
  throw new ConfigError(
    'bad_plugin',
    `${spec} is not a plugin.`,
    'It must `export default definePlugin({ name, setup })`.',
  )
}
