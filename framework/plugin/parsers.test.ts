import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { newId } from '../base/ids.ts'
import { parseLeaseLine } from '../group/lease/lines.ts'
import { asPlainText, defineProtocol, formatLine, parseLine } from '../switch/messages/lines.ts'
import { mentions, withoutMention } from '../switch/messages/mentions.ts'
import { parseArguments } from './commands/arguments.ts'
import { splitWords } from './commands/words.ts'

const anyText = fc.string({ unit: 'binary' })
const fromAgent = (text) => ({
  id: '$1',
  text,
  timestamp: 1,
  sender: { id: '@switch-agent-1:x', name: 'a', isAgent: true },
})

describe('lines', () => {
  const { ANY } = defineProtocol('TEST/1', { ANY: z.unknown() })

  test('any data comes back as it was, on one ASCII line that mentions nobody', () => {
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: 'binary' }), anyText, fc.nat(), (value, host, at) => {
        const data = JSON.parse(JSON.stringify({ value }))
        const text = formatLine(ANY, { id: 'evt_1', at, host, data })
        expect(text).toMatch(/^[ -?A-~]*$/)
        expect(parseLine(fromAgent(text))).toEqual({ tag: 'TEST/1', type: 'ANY', id: 'evt_1', at, host, data })
      }),
    )
  })

  test('no text makes the reader throw, and none is a line once it is posted as text', () => {
    const nearLine = fc.oneof(anyText, fc.json(), fc.constant('{"type":"ANY"}')).map((rest) => `TEST/1 ${rest}`)
    fc.assert(
      fc.property(fc.oneof(anyText, nearLine), (text) => {
        parseLine(fromAgent(text))
        expect(parseLine(fromAgent(asPlainText(text)))).toBeUndefined()
      }),
    )
  })

  test.each(['LEASE/1 {', 'LEASE/1  {', 'LEASE/1 \n{', ' LEASE/1 {'])(
    '%j starts no line once it is posted as text',
    (start) => {
      const text = `${start}"type":"won","lease":"soul","id":"x","over":[],"fence":1}`
      expect(asPlainText(text)).toBe(`\u200b${text}`)
      expect(parseLeaseLine(fromAgent(text), 'soul')?.type).toBe(start === 'LEASE/1 {' ? 'won' : undefined)
      expect(parseLeaseLine(fromAgent(asPlainText(text)), 'soul')).toBeUndefined()
    },
  )

  test('a time without a zone is no line, and ids are ULIDs', () => {
    expect(parseLine(fromAgent('TEST/1 {"type":"ANY","ts":"2026-01-01T10:00:00"}'))).toBeUndefined()
    expect(newId('evt', 1469918176385, () => 0)).toBe('evt_01ARYZ6S410000000000000000')
  })
})

describe('arguments', () => {
  test('quoted words come back as they were', () => {
    const quote = (word) => `"${word.replace(/["\\]/g, '\\$&')}"`
    fc.assert(
      fc.property(fc.array(anyText), (words) => {
        expect(splitWords(words.map(quote).join(' ')).map(({ text }) => text)).toEqual(words)
      }),
    )
  })

  test('any text gives arguments that fit the schema, or a problem', () => {
    const schema = z.object({
      count: z.number().optional(),
      dry: z.boolean().optional(),
      rest: z.array(z.string()).optional(),
    })
    const word = fc.oneof(
      anyText,
      fc.constantFrom('--count', '--dry', '--count=', '--__proto__', '3', '"', "'", '--rest'),
    )
    fc.assert(
      fc.property(fc.array(word), (words) => {
        const result = parseArguments(schema, words.join(' '))
        expect(
          'args' in result ? schema.safeParse(result.args).success : result.help || result.problem.length > 0,
        ).toBe(true)
      }),
    )
  })

  test('a last text argument keeps the rest as it was typed', () => {
    const schema = z.object({ to: z.string(), text: z.string() })
    expect(parseArguments(schema, ` ada it's "done",\n  really`)).toEqual({
      args: { to: 'ada', text: `it's "done",\n  really` },
    })
  })
})

test.each([
  ['hi @Bot!', true],
  ['mail@bot', true],
  ['@bot.', false],
  ['@bot-2', false],
  ['bot', false],
])('%s mentions bot: %s', (text, expected) => expect(mentions(text, 'bot')).toBe(expected))

test.each([
  '@helper tag it',
  '**@helper** tag it',
  '**@helper:** tag it',
  '**@helper**: tag it',
  '**@helper tag it**',
  '***@helper*** tag it',
  '_@helper_ tag it',
  '__@helper__, tag it',
  '`@helper` tag it',
  '~~@helper~~ tag it',
  '> @helper tag it',
  '[@helper](https://chat.test/u/helper) tag it',
  '\u00a0@helper：tag it',
])('%s asks for "tag it"', (text) => expect(withoutMention(text)).toBe('tag it'))

test.each([
  ['@helper **tag** it', '**tag** it'],
  ['**@helper** tag **it**', 'tag **it**'],
  ['**tag** it, @helper', '**tag** it, @helper'],
])('%s keeps its own emphasis', (text, request) => expect(withoutMention(text)).toBe(request))
