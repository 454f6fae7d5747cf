import { execFileSync } from 'node:child_process'
import {
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { isInside } from './files.ts'
import { Folder, partsOf } from './folder.ts'

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'folder-'))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  return dir
}

test('no path or link leads out, for reading, writing or listing', () => {
  const dir = scratch()
  const [root, outside] = [join(dir, 'folder'), join(dir, 'outside')]
  for (const made of [root, outside]) mkdirSync(made)
  const canary = join(outside, 'canary')
  writeFileSync(canary, 'canary')
  symlinkSync(canary, join(root, 'file'))
  symlinkSync(join(outside, 'new'), join(root, 'dangling'))
  symlinkSync(outside, join(root, 'logs'))
  execFileSync('mkfifo', [join(root, 'pipe')])
  const folder = new Folder(root)
  expect(folder.list()).toEqual([])
  linkSync(canary, join(root, 'hard'))
  for (const path of [
    canary,
    '../outside/canary',
    'file',
    'dangling',
    'logs/canary',
    'logs/a/b',
    'hard',
    'pipe',
    '',
    'a\0',
  ]) {
    expect(() => folder.read(path), path).toThrow('Name an ordinary file')
    expect(() => folder.append(path, 'x'), path).toThrow('Name an ordinary file')
  }
  expect(() => folder.write('logs/new', 'x')).toThrow('is a link')
  for (const path of ['file', 'dangling', 'hard']) folder.write(path, 'replaced')
  expect(folder.text('file')).toBe('replaced')
  expect([readdirSync(outside), readFileSync(canary, 'utf8')]).toEqual([['canary'], 'canary'])
})

test('an inner folder moves and lists its own files, and is refused if it is a link', () => {
  const [folder, outside] = [new Folder(scratch()), scratch()]
  folder.at('a').write('one', '1')
  folder.at('a').move('one', 'b/two')
  expect(folder.at('a').list()).toMatchObject([{ path: 'b/two', size: 1 }])
  expect([folder.has('a/one'), folder.has('a/b/two')]).toEqual([false, true])
  symlinkSync(outside, join(folder.root, 'out'), 'junction')
  expect(() => folder.at('out').write('x', '')).toThrow('is a link')
  expect(() => folder.move('a/b/two', 'out/x')).toThrow('is a link')
  const paths = ['/a/new', '/..dots', '/out/new', '/..', '-beside']
  expect(paths.map((path) => isInside(folder.root, folder.root + path))).toEqual([true, true, false, false, false])
})

test.each(['C:/a', 'C:a', 'a.txt:hidden', 'NUL', 'a/com1.txt', '.. /a', 'a.'])('%s is refused on Windows', (path) => {
  expect(() => partsOf(path, 'win32')).toThrow('not an ordinary name')
  expect(partsOf(path, 'linux').join('/')).toBe(path)
})
