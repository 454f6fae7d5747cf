// The manual's blocks as a user meets them: in a folder of their own, against the built package.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import ts from 'typescript'
import { expect, onTestFinished, test } from 'vitest'
import { testSource } from '../cli/author/templates.ts'
import { folderWith, writeFiles } from '../rooms/test-support/site.ts'
import { StandIn } from '../sim/server/index.ts'
import { listen } from '../sim/server/listen.ts'
import { root, samples, writeSamples } from './test-support/samples.ts'

function project() {
  const dir = folderWith()
  writeSamples(dir)
  mkdirSync(join(dir, 'node_modules'))
  symlinkSync(root, join(dir, 'node_modules/switch-agents'), 'junction')
  for (const name of ['@types', 'vitest', 'ai', '@ai-sdk'])
    symlinkSync(join(root, 'node_modules', name), join(dir, 'node_modules', name), 'junction')
  return dir
}

test('every block, and the test that `new` writes, compiles strictly', () => {
  const dir = project()
  const extra = {
    'docs/first-plugin/written.test.ts': testSource('greeter'),
    'wrong.ts': "import type { Agent } from 'switch-agents'\nexport const name = (agent: Agent): number => agent.name",
  }
  writeFiles(dir, extra)
  const files = [...samples.map(({ file }) => file), ...Object.keys(extra)].map((file) => join(dir, file))
  const program = ts.createProgram(files, {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    verbatimModuleSyntax: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
    typeRoots: [join(dir, 'node_modules/@types')],
    types: ['node'],
  })
  const host = { getCurrentDirectory: () => dir, getCanonicalFileName: (name) => name, getNewLine: () => '\n' }
  const faults = ts.getPreEmitDiagnostics(program).map((fault) => ts.formatDiagnostic(fault, host))
  // The wrong file shows that the package's types are really in force.
  expect(faults).toEqual([expect.stringMatching(/^wrong\.ts.*TS2322/)])
})

test.each(samples.filter(({ kind }) => kind === 'program'))('the program at $where runs', async ({ file, code }) => {
  const standIn = new StandIn({ dialect: '0.19' })
  const name = /createAgent\(\{\s*name: '(.+?)'/.exec(code)?.[1] ?? 'helper'
  const { apiKey } = standIn.addAgent(name)
  standIn.addRoom({ name: 'general', agents: [name] })
  const { url, close } = await listen(standIn, { port: 0 })
  onTestFinished(close)
  const env = { SWITCH_URL: url, SWITCH_AGENT_KEY: apiKey }
  const child = spawn(process.execPath, [join(root, 'node_modules/jiti/lib/jiti-cli.mjs'), file], {
    cwd: project(),
    env,
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk
      if (output.includes('"msg":"ready"') && !child.killed) child.kill('SIGTERM')
    })
  }
  const [exitCode] = await once(child, 'close')
  expect(exitCode, output).toBe(0)
  if (code.includes('createAgent')) expect(output).toContain('"msg":"stopped"')
})
