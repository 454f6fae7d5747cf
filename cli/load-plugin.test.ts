import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { loadPlugin } from './load-plugin.ts'

const dir = mkdtempSync(join(tmpdir(), 'plugins-'))
afterAll(() => rmSync(dir, { recursive: true }))

const files = {
  'typed.ts':
    "import { definePlugin } from 'switch-agents'\nconst name: string = 'found'\nexport default definePlugin({ name, setup() {} })",
  'plain.js': "export default { name: 'found', setup() {} }",
  'deep/module.mjs':
    "import { definePlugin } from 'switch-agents'\nexport default definePlugin({ name: 'found', setup() {} })",
  'node_modules/@team/bot/package.json': '{ "type": "module", "exports": "./main.js" }',
  'node_modules/@team/bot/main.js': "export default { name: 'found', setup() {} }",
  'nothing.ts': 'export const x = 1',
  'broken.ts': 'export default {',
  'needy.ts': "import 'not-installed'",
}
for (const [file, text] of Object.entries(files)) {
  mkdirSync(dirname(join(dir, file)), { recursive: true })
  writeFileSync(join(dir, file), text)
}

test.each(['./typed.ts', 'plain.js', 'deep/module.mjs', '.\\deep\\module.mjs', '@team/bot'])(
  '%s loads with no install of its own',
  async (spec) => {
    expect((await loadPlugin(spec, dir)).name).toBe('found')
  },
)

test.each([
  ['./absent.ts', /no plugin at .*absent\.ts\. Check the path/],
  ['absent', /npm install absent/],
  ['./nothing.ts', /export default definePlugin/],
  ['./broken.ts', /could not be loaded.*broken\.ts:1/s],
  ['./needy.ts', /not-installed.*Install what it imports/],
])('%s is refused with the fix', (spec, message) => expect(loadPlugin(spec, dir)).rejects.toThrow(message))
