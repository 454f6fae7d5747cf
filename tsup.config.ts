import { existsSync, readdirSync } from 'node:fs'
import { defineConfig } from 'tsup'

const libraries = Object.fromEntries(
  Object.entries({
    index: 'framework/index.ts',
    ai: 'ai/index.ts',
    brain: 'framework/brain/index.ts',
    testing: 'sim/testing/index.ts',
  }).filter(([, file]) => existsSync(file)),
)

/** Each built-in plugin's page goes to `dist/pages/<plugin>`. */
async function buildPages(): Promise<void> {
  const configs = readdirSync('agents').map((plugin) => `agents/${plugin}/page/vite.config.ts`)
  const { build } = await import('vite')
  for (const configFile of configs.filter(existsSync)) await build({ configFile, logLevel: 'warn' })
}

export default defineConfig((options) => ({
  entry: { ...libraries, cli: 'cli/main.ts' },
  format: 'esm',
  target: 'node20',
  removeNodeProtocol: false,
  // tsup would bundle an optional dependency.
  external: ['libsql'],
  clean: true,
  dts: options.dts === false ? false : { entry: libraries },
  onSuccess: buildPages,
}))
