// Runs on Node 20, with the path of a Node that has node:sqlite in LTS_NODE.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'

const NODES = { libsql: process.execPath, 'node:sqlite': process.env.LTS_NODE }
const repository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'drivers-'))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  return dir
}

async function visit(driver, dir, word) {
  const visitor = repository('sim/compatibility/test-support/visitor.ts')
  const child = spawn(NODES[driver], [repository('node_modules/jiti/lib/jiti-cli.mjs'), visitor, dir, word])
  onTestFinished(() => void child.kill('SIGKILL'))
  const stderr = text(child.stderr)
  const closed = once(child, 'close').then(() => stderr)
  const saw = await Promise.race([once(child.stdout, 'data').then(([line]) => JSON.parse(line)), closed])
  const leave = (how) => {
    if (how === 'killed') child.kill('SIGKILL')
    else child.stdin.end()
    return closed
  }
  return { saw, leave }
}

describe.skipIf(!process.env.LTS_NODE || process.getBuiltinModule('node:sqlite'))('two drivers', () => {
  test.each([
    ['libsql', 'node:sqlite'],
    ['node:sqlite', 'libsql'],
  ])('%s and %s take turns with files of 0.1, through a kill and a clean stop', async (first, second) => {
    const dir = scratch()
    cpSync(repository('sim/compatibility/stored-0.1/home/agents'), dir, { recursive: true })
    cpSync(repository('agents/crab/test-support/stored-0.1/home/crabs/crab'), dir, { recursive: true })
    const holder = await visit(first, dir, 'a')
    expect(holder.saw).toMatchObject({ driver: first })
    expect((await visit(second, dir, 'refused')).saw).toContain('already running')
    await holder.leave('killed')
    for (const log of ['notary.sqlite-wal', 'memory.db-wal']) expect(statSync(join(dir, log)).size).toBeGreaterThan(0)

    const heir = await visit(second, dir, 'b')
    expect(heir.saw).toMatchObject({ driver: second })
    expect((await heir.leave()).match(/ExperimentalWarning: .*/g)).toEqual(["ExperimentalWarning: the user's own"])

    const last = await visit(first, dir, 'c')
    await last.leave()
    expect(last.saw.stored).toEqual(['a', 'b', 'c'].map((word) => [word, Number.MAX_SAFE_INTEGER]))
    expect(last.saw.found.sort()).toEqual(['zebras a', 'zebras b', 'zebras c'])
    expect(last.saw.integrity).toEqual({ integrity_check: 'ok' })
  })

  test.each([
    ['is not installed', []],
    ['has no build', ['libsql']],
    ['cannot load', ['libsql', '@libsql']],
  ])('where libsql %s, Node 20 says so and the newer Node works', async (cause, copied) => {
    const dir = scratch()
    const modules = join(dir, 'node_modules')
    mkdirSync(modules)
    for (const path of ['dist', 'package.json', ...copied.map((name) => `node_modules/${name}`)])
      cpSync(repository(path), join(dir, path), { recursive: true })
    for (const file of readdirSync(modules, { recursive: true }))
      if (file.endsWith('.node')) writeFileSync(join(modules, file), 'not a library')
    for (const name of readdirSync(repository('node_modules')))
      if (!name.includes('libsql')) symlinkSync(repository(`node_modules/${name}`), join(modules, name))
    cpSync(repository('sim/compatibility/stored-0.1'), dir, { recursive: true })
    const env = { SWITCH_AGENTS_HOME: join(dir, 'home') }
    const cli = (driver, ...args) =>
      spawnSync(NODES[driver], ['dist/cli.js', ...args], { cwd: dir, env, encoding: 'utf8', timeout: 60_000 })

    for (const args of [['run'], ['status'], ['check']]) {
      const { status, stdout, stderr } = cli('libsql', ...args)
      expect(stdout + stderr).toMatch(new RegExp(`libsql package ${cause}.*Use Node 22\\.13 or later`, 's'))
      expect(stdout + stderr).not.toMatch(/^\s+at /m)
      expect(status).toBeGreaterThan(0)
    }
    expect(cli('node:sqlite', 'status')).toMatchObject({ stderr: '', stdout: expect.stringContaining('notary') })
  })
})
