import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { z } from 'zod'
import { ManifestError, nearest } from './faults.ts'
import { parseManifest } from './parse.ts'
import { jsonSchema } from './schema.ts'

const parse = (text, options = {}, local = undefined) =>
  parseManifest(
    [{ file: 'm.yaml', text }, ...(local === undefined ? [] : [{ file: 'local.yaml', text: local }])],
    options,
  )

async function faults(text, options = {}, local = undefined) {
  const error = await parse(text, options, local).catch((error) => error)
  expect(error).toBeInstanceOf(ManifestError)
  return error.reason.split('\n')
}

const Config = z.object({ port: z.number().default(1), bedtime: z.object({ start: z.string() }).optional() })
const configSchema = async () => Config

test("messageLength is the agent's own, or else the manifest's, and may come from a variable", async () => {
  const text = `version: 1\nmessageLength: \${LENGTH}\nagents:\n  a:\n  b: { messageLength: 500 }`
  const env = { LENGTH: '60000' }
  expect((await parse(text, { env })).agents).toMatchObject({ a: { messageLength: 60_000 }, b: { messageLength: 500 } })
  expect((await parse(text, { env, agent: 'a' })).agents.a.messageLength).toBe(60_000)
})

describe('faults', () => {
  test.each([
    ...['499', '60001', '1000.5', '16,000', '16k'].map((length) => [`messageLength: ${length}`, 'from 500 to 60000']),
    [`displayName: ${'x'.repeat(65)}`, '1 to 64 characters'],
    ['displayName: "two\\nlines"', 'on one line'],
    ...['./crab.png', 'http://example.com/a.png', 'https://me:secret@example.com/a.png'].map((icon) => [
      `icon: ${icon}`,
      'https:// address',
    ]),
    ['icon: https://example.com/a.png\n    external: true', 'where it was made'],
  ])('%s is refused', async (setting, expected) => {
    expect(await faults(`version: 1\nagents:\n  a:\n    ${setting}`)).toEqual([expect.stringContaining(expected)])
  })

  test('a wrong value names the variable that it came from, and is not shown', async () => {
    const [fault] = await faults(`version: 1\nserver: \${SWITCH_URL}`, { env: { SWITCH_URL: 'example.org:8000' } })
    expect(fault).toMatch(/^m.yaml:2:9: server: expected an address.* The value comes from SWITCH_URL.$/)
    expect(fault).not.toContain('example.org')
  })

  test.each([
    ['a number where text belongs', z.object({ pin: z.string() }), '80417263'],
    ['a short one', z.object({ pin: z.string() }), '417'],
    [
      'a rule that quotes it',
      z.object({ pin: z.string().refine(() => false, { error: (it) => `bad: ${it.input}` }) }),
      'hunter2',
    ],
    [
      'a rule that quotes its mapping',
      z.looseObject({}).refine(() => false, { error: (it) => JSON.stringify(it.input) }),
      'hunter2',
    ],
  ])("a variable's value is not shown by %s", async (_, schema, PIN) => {
    const text = `version: 1\nagents:\n  a:\n    plugin: p\n    config:\n      pin: \${PIN}`
    const [fault] = await faults(text, { env: { PIN }, configSchema: async () => schema })
    expect(fault).toContain('PIN')
    expect(fault).not.toContain(PIN)
  })

  test.each([
    ['a list', '[]', (earlier) => `[${earlier}, ${earlier}]`],
    ['a merged mapping', '{}', (earlier) => `{ <<: [${earlier}, ${earlier}] }`],
  ])('aliases that each double %s are refused', async (_, first, double) => {
    const anchors = Array.from({ length: 39 }, (_, n) => `x-${n + 1}: &a${n + 1} ${double(`*a${n}`)}`)
    const text = ['version: 1', `x-0: &a0 ${first}`, ...anchors].join('\n')
    expect(await faults(text)).toEqual([expect.stringContaining('repeat more than 100000 values')])
  })

  test('all are reported at once, each with its place, what was expected and the nearest key', async () => {
    const text = `version: 1
agents:
  Bad Name: {}
  bot:
    plugin: p
    adressing: anyone
    loopGuard: { exmpt: [a] }
    catchUp: 5
    config: { prot: 1, port: high, bedtime: { start: 1, ned: x } }
rooms:
  den:
    agents: [bott]
    instructions: { file: nowhere.md }
    visibility: hidden
    roles:
      soul: { exclusive: yes }
`
    expect(await faults(text, { configSchema })).toEqual([
      expect.stringMatching(/^m.yaml:3:3: agents.Bad Name: expected an agent name/),
      'm.yaml:6:5: agents.bot.adressing: unknown key "adressing". Did you mean "addressing"?',
      expect.stringMatching(/^m.yaml:7:5: agents.bot.loopGuard.exempt: missing; expected a list/),
      'm.yaml:7:18: agents.bot.loopGuard.exmpt: unknown key "exmpt". Did you mean "exempt"?',
      expect.stringMatching(/^m.yaml:8:14: agents.bot.catchUp: expected a duration with its unit.*found 5/),
      'm.yaml:9:15: agents.bot.config.prot: unknown key "prot". Did you mean "port"?',
      expect.stringMatching(/^m.yaml:9:30: agents.bot.config.port: expected a number/),
      'm.yaml:9:54: agents.bot.config.bedtime.start: expected text, but found 1.',
      'm.yaml:9:57: agents.bot.config.bedtime.ned: unknown key "ned". Expected one of: start.',
      expect.stringMatching(/^m.yaml:12:14: rooms.den.agents.0: "bott" is not under "agents". Did you mean "bot"\?/),
      expect.stringMatching(/^m.yaml:13:27: rooms.den.instructions.file: there is no file nowhere.md/),
      expect.stringMatching(/^m.yaml:14:17: rooms.den.visibility: expected public, private or/),
      expect.stringMatching(/^m.yaml:16:7: rooms.den.roles.soul.instructions: missing; expected text/),
      expect.stringMatching(/^m.yaml:16:26: rooms.den.roles.soul.exclusive: expected true or false/),
    ])
  })

  test.each([
    ['', /^m.yaml:1:1: version: missing; expected 1/],
    ['version: 2', /^m.yaml:1:10: version: expected 1, but found 2/],
    ['version: "1"', /^m.yaml:1:10: .*Remove its quotes/],
    ['```yaml\nversion: 1\n```', /^m.yaml:1:1: This is a Markdown code fence/],
    ['- a', /^m.yaml:1:1: expected a mapping/],
    ['version: 1\nagents:\n\tbot: {}', /^m.yaml:3:1: .*Indent with spaces/],
    ['version: 1\nagents:\n  a: {}\n  a: {}', /^m.yaml:4:3: .*Remove or rename/],
    ['version: 1\n---\nversion: 1', /^m.yaml:2:1: A second document/],
    ['version: 1\nagents: *nope', /^m.yaml:2:9: No anchor &nope/],
    ['version: 1\nagents: &a { b: *a }', /^m.yaml:2:17: \*a is inside its own anchor/],
    ['version: 1\nagents:\n  a: { description: “Hello” }', /^m.yaml:3:21: YAML keeps curly quotes/],
    ['version: 1\nagents:\n  a:\n    description: Note: this', /^m.yaml:4:18: .*Put quotes around/],
    ['version: 1\nserver: 127.0.0.1:8000', /^m.yaml:2:9: server: expected an address/],
    ['version: 1\nserver: http://me:pw@host', /^m.yaml:2:9: server: expected an address/],
    [`version: 1\nserver: \${NOPE}`, /^m.yaml:2:9: server: the variable NOPE is not set/],
    [`version: 1\nserver: \${SWITCH_AGENT_KEY}`, /SWITCH_AGENT_KEY is a secret/],
    ['version: 1\nagents:\n  a: { external: true, plugin: echo }', /^m.yaml:3:8: .*runs elsewhere/],
    ['version: 1\nagents:\n  a: { plugins: [x, x] }', /^m.yaml:3:21: .*listed twice/],
    ['version: 1\nagents:\n  a: { plugins: [x], config: {} }', /^m.yaml:3:22: .*each has its own/],
    ['version: 1\nagents: { a: {} }\nrooms:\n  r: { agents: [a], users: [b] }', /^m.yaml:4:21: .*bridge: default/],
    ['version: 1\nrooms:\n  __proto__: {}', /^m.yaml:3:3: This name is reserved/],
  ])('%j', async (text, expected) => {
    expect(await faults(text)).toEqual([expect.stringMatching(expected)])
  })

  test('an alias bomb is refused', async () => {
    const levels = [...'bcdefghij'].map((name, i) => `x-${name}: &${name} [${Array(9).fill(`*${'abcdefghi'[i]}`)}]`)
    expect(await faults(['x-a: &a [z]', ...levels].join('\n'))).toEqual([expect.stringContaining('Use fewer aliases')])
  })

  test('a document that Switch would never answer is refused', async () => {
    const text =
      'version: 1\nagents: { a: {} }\nrooms:\n  r: { agents: [a], documents: { d: { content: { file: f } } } }'
    expect(await faults(text, { readFile: () => 'é'.repeat(30_000) })).toEqual([
      expect.stringContaining('Split the document'),
    ])
  })
})

test('anchors, merges, blank entries and variables work', async () => {
  const text = `version: 1
shared: &shared { plugin: p, catchUp: 1h }
server: \${URL:-HTTP://Example.test:80/switch/}
agents:
  a:
    <<: *shared
    description: Costs $5, $\${literal}, für \${WHO}
    config:
      port: \${PORT}
      pin: "\${PORT}"
  b:
rooms:
`
  expect(await parse(text, { env: { WHO: '你', PORT: '80' } })).toEqual({
    server: 'http://example.test/switch',
    agents: {
      a: {
        external: false,
        description: `Costs $5, \${literal}, für 你`,
        catchUp: 3_600_000,
        plugins: [{ plugin: 'p', config: { port: 80, pin: '80' } }],
      },
      b: { external: false, plugins: [] },
    },
    rooms: {},
  })
})

test('the local file is merged over the manifest, and is blamed for its own faults', async () => {
  const text = 'version: 1\nagents:\n  a: { plugin: p, config: { port: 2, bedtime: { start: x } } }'
  const local = (port) => `agents:\n  a:\n    config:\n      port: ${port}`
  const { agents } = await parse(text, { configSchema }, local(3))
  expect(agents.a.plugins[0].config).toEqual({ port: 3, bedtime: { start: 'x' } })
  expect(await faults(text, { configSchema }, local('x'))).toEqual([expect.stringMatching(/^local.yaml:4:13: /)])
  expect((await parse(text, {}, '# nothing yet\n')).agents.a.plugins[0].config.port).toBe(2)
})

test("a variable in a plugin's config is needed only to run that agent", async () => {
  const text = `version: 1\nagents:\n  a:\n    plugin: p\n    config:\n      port: \${PORT}\n  b: { plugin: p }`
  expect(Object.keys((await parse(text, { configSchema })).agents)).toEqual(['a', 'b'])
  expect(Object.keys((await parse(text, { configSchema, agent: 'b' })).agents)).toEqual(['b'])
  expect(await faults(text, { configSchema, agent: 'a' })).toEqual([
    expect.stringMatching(/^m.yaml:6:13: .*PORT is not set/),
  ])
})

describe('properties', () => {
  const words = fc.string({ unit: 'grapheme' }).filter((text) => !text.includes('${') && !/^\s*[“‘]/.test(text))
  const name = fc.stringMatching(/^[a-z0-9][a-z0-9._-]{0,12}$/)
  const manifests = fc.uniqueArray(name, { minLength: 1, maxLength: 4 }).chain((agents) =>
    fc.record({
      version: fc.constant(1),
      agents: fc.record(Object.fromEntries(agents.map((agent) => [agent, fc.record({ description: words })]))),
      rooms: fc.dictionary(name, fc.record({ instructions: words, agents: fc.subarray(agents, { minLength: 1 }) }), {
        maxKeys: 3,
      }),
    }),
  )

  test('what is written is what is read, in block style, flow style and JSON', async () => {
    const writers = fc.constantFrom(stringify, JSON.stringify, (data) => stringify(data, { collectionStyle: 'flow' }))
    await fc.assert(
      fc.asyncProperty(manifests, writers, async (data, write) => {
        const manifest = await parse(write(data))
        for (const [agent, { description }] of Object.entries(data.agents)) {
          expect(manifest.agents[agent].description).toBe(description.trim())
        }
        for (const [room, { instructions, agents }] of Object.entries(data.rooms)) {
          expect(manifest.rooms[room]).toMatchObject({ instructions: instructions.trim(), agents })
        }
      }),
    )
  })

  test('any damage gives a manifest or faults inside the file, never a crash', async () => {
    const sample = readFileSync('switch.rooms.yaml', 'utf8')
    const pieces = fc.constantFrom(
      ...':-[]{}&*!|>"\'#\t\n ?%@',
      '<<: ',
      '*a',
      '&a ',
      '${',
      '~',
      '!!binary ',
      '1e999',
      '',
    )
    const edits = fc.array(fc.tuple(fc.nat(sample.length), fc.nat(30), pieces), { minLength: 1, maxLength: 4 })
    await fc.assert(
      fc.asyncProperty(edits, async (list) => {
        const text = list.reduce((text, [at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut), sample)
        const result = await parse(text, { readFile: () => 'text' }).catch((error) => error)
        if (!(result instanceof Error)) return void expect(result.agents).toBeTypeOf('object')
        expect(result).toBeInstanceOf(ManifestError)
        for (const { line, column } of result.faults) {
          expect(column).toBeLessThanOrEqual(text.split('\n')[line - 1].length + 1)
        }
      }),
      { numRuns: 200 },
    )
  })
})

test('switch.rooms.schema.json is current (run the tests with -u to rewrite it)', async () => {
  await expect(`${JSON.stringify(jsonSchema(), null, 2)}\n`).toMatchFileSnapshot('../../switch.rooms.schema.json')
})

test.each(['KEEPER', 'keeper.', 'ｋｅｅｐｅｒ', 'keper'])('%s is nearest to keeper', (word) => {
  expect(nearest(word, ['echo', 'keeper'])).toBe('keeper')
})
