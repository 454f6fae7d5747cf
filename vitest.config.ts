import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'

const source = (file: string): string => fileURLToPath(new URL(file, import.meta.url))
const suite = (name: string, testTimeout: number) => ({
  extends: true as const,
  test: { name, include: [`**/*.${name}.test.ts`], testTimeout, hookTimeout: testTimeout, fileParallelism: false },
})

export default defineConfig({
  resolve: {
    alias: [
      { find: /^switch-agents$/, replacement: source('framework/index.ts') },
      { find: 'switch-agents/ai', replacement: source('ai/index.ts') },
      { find: 'switch-agents/brain', replacement: source('framework/brain/index.ts') },
      { find: 'switch-agents/testing', replacement: source('sim/testing/index.ts') },
    ],
  },
  test: {
    maxWorkers: 3,
    experimental: { fsModuleCache: true },
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['**/*.test.ts'],
          exclude: ['**/node_modules/**', '**/*.{e2e,live,slow,soak}.test.ts'],
          testTimeout: 90_000,
          hookTimeout: 90_000,
        },
      },
      {
        extends: true,
        // With no SWITCH_LIVE, the live suites start the stand-in.
        test: { name: 'slow', include: ['**/*.{live,slow}.test.ts'], testTimeout: 90_000, hookTimeout: 90_000 },
      },
      suite('e2e', 300_000),
      suite('soak', 3_600_000),
      { ...suite('live', 900_000), test: { ...suite('live', 900_000).test, env: { SWITCH_LIVE: '1' } } },
    ],
  },
})
