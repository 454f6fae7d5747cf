import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { folderWith } from '../rooms/test-support/site.ts'
import { violation } from './check-imports.mjs'

test.each([
  ['framework/agent/process.ts', '../../agents/echo/index.ts', true],
  ['framework/send/outbox.ts', '../dispatch/attempt.ts', true],
  ['framework/group/lease/lease.ts', '../../agent/wiring.ts', true],
  ['framework/misc/thing.ts', '../base/clock.ts', true],
  ['framework/base/clock.ts', '../index.ts', true],
  ['agents/echo/index.ts', '../../framework/base/clock.ts', true],
  ['agents/crab/index.ts', '../lodger/budget.ts', true],
  ['sim/server/index.ts', '../../framework/switch/client.ts', true],
  ['rooms/project.ts', 'switch-agents/testing', true],
  ['cli/main.ts', '../sim/test-support/server.ts', true],
  ['framework/dispatch/attempt.ts', '../send/outbox.ts', false],
  ['cli/main.ts', '../sim/clock.ts', false],
  ['agents/echo/index.ts', 'switch-agents', false],
])('%s importing %s is refused: %s', (file, specifier, isRefused) => {
  expect(violation(file, specifier) !== undefined).toBe(isRefused)
})

test('the check fails on a wrong direction and on a circle, but not on a circle of types', () => {
  const cwd = folderWith({
    'framework/send/outbox.ts': "import type { Lane } from '../dispatch/lane.ts'",
    'rooms/a.ts': "import { b } from './b.ts'\nexport const a = b",
    'rooms/b.ts': "export const b = () => import('./a.ts')",
    'cli/c.ts': "import { d } from './d.ts'\nexport type C = 1\nd()",
    'cli/d.ts': "import type { C } from './c.ts'\nexport const d = (c: C) => c",
  })
  const script = fileURLToPath(new URL('check-imports.mjs', import.meta.url))
  const { status, stderr } = spawnSync(process.execPath, [script], { cwd, encoding: 'utf8' })
  expect([status, stderr.trim().split('\n')]).toEqual([
    1,
    [
      'framework/send/outbox.ts imports ../dispatch/lane.ts: send may not import dispatch, which is above it',
      'These files import each other in a circle: rooms/a.ts → rooms/b.ts → rooms/a.ts',
    ],
  ])
})
