import fc from 'fast-check'
import { expect, test } from 'vitest'
import { LARGEST_MESSAGE, wireSize } from '../switch/limits.ts'
import { splitMessage } from './split.ts'

const CHARACTERS = ['a', 'é', 'e\u0301', '😀', '👩‍👩‍👧‍👦', '🇳🇴', '👍🏽', 'กำ', ' \u0301', '"', ' ']
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 300, size: 'max' })
const prose = fc.oneof(textOf(...CHARACTERS, '\n', '\r\n'), textOf(...CHARACTERS), textOf('🇳🇴', '🇸🇪', '👩‍👩‍👧‍👦'))
const block = prose.map((code) => `\n\`\`\`js\n${code}\n\`\`\`\n`)
const limit = fc.integer({ min: 100, max: 400 })
const characters = (text) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment)
const fences = (part) => part.match(/^[ >]*```/gm)?.length ?? 0

test('prose is cut between characters, into parts that fit and that join up again', () => {
  fc.assert(
    fc.property(prose, limit, (text, most) => {
      const parts = splitMessage(text, most)
      expect(parts.flatMap(characters)).toEqual(characters(text))
      expect(parts.filter((part) => part.length > most || !part.isWellFormed())).toEqual([])
    }),
  )
})

test('every part closes its code fences, and a block that fits stays whole', () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(prose, block)), limit, (pieces, most) => {
      const parts = splitMessage(pieces.join(''), most)
      const content = (text) => text.replace(/```(js)?|\n/g, '')
      expect(content(parts.join(''))).toBe(content(pieces.join('')))
      expect(parts.filter((part) => part.length > most || fences(part) % 2 === 1)).toEqual([])
      for (const piece of pieces.filter((text) => text.includes('```') && text.length <= most)) {
        expect(parts.some((part) => part.includes(piece.slice(1)))).toBe(true)
      }
    }),
  )
})

const code = (indent = '') => `${indent}const x = 1\n`.repeat(40)

test.each([
  ['a long opening line', `\`\`\`ts title="${'n'.repeat(60)}.ts"\n${code()}\`\`\`\n`],
  ['a block in a list', `1. Run:\n    \`\`\`ts\n${code('    ')}    \`\`\`\n`],
  ['a quoted block', `> \`\`\`ts\n${code('> ')}> \`\`\`\n`],
  ['a block that is never closed', `\`\`\`ts\n${code()}`],
  ['backticks in the middle of a long line', `see ${'word ``` '.repeat(60)}`],
])('fences stay whole with %s', (_, text) => {
  const parts = splitMessage(text, 150)
  expect(parts.length).toBeGreaterThan(2)
  expect(parts.map(fences).filter((count) => count !== (text.startsWith('see') ? 0 : 2))).toEqual([])
  expect(parts.join('').match(/const|word/g)).toEqual(text.match(/const|word/g))
})

test.each([
  ['control characters', '\u0001'.repeat(70_000)],
  ['Japanese', 'あ'.repeat(70_000)],
  ['one character that is longer than a message', `a${'\u0301'.repeat(70_000)}`],
])('%s also fit the bytes that Switch takes', (_, text) => {
  const parts = splitMessage(text, 60_000)
  expect(parts.join('') === text).toBe(true)
  expect(Math.max(...parts.map(wireSize))).toBeLessThanOrEqual(LARGEST_MESSAGE)
})

test('each part of a table has its header, and Japanese is cut where a sentence ends', () => {
  const header = '| a | b |\n|---|---|\n'
  const parts = splitMessage(header + '| 1 | 2 |\n'.repeat(40), 150)
  expect(parts.filter((part) => !part.startsWith(header) || part.length > 150)).toEqual([])
  expect(parts.join('').match(/1/g)).toHaveLength(40)
  expect(splitMessage('これは日本語です。'.repeat(40), 100).filter((part) => !part.endsWith('。'))).toEqual([])
})
