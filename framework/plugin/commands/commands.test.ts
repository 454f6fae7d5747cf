import fc from 'fast-check'
import { definePlugin, sleep, z } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { describe, expect, test } from 'vitest'
import { parseArguments } from './arguments.ts'
import { firstWord } from './commands.ts'

const flag = z.boolean().default(false)
const purge = z.object({ target: z.string().describe('what to delete'), dryRun: flag })
const scale = z.object({ env: z.enum(['staging', 'prod', 'eu-west']), copies: z.number().default(1), force: flag })
const tell = z.object({ to: z.string(), text: z.string() })
const argsOf = (schema, text) => parseArguments(schema, text).args

describe('flags', () => {
  test.each([
    ...['--dry-run', '--dryrun', '-dry-run', '--Dry_Run', '--DRYRUN', '---dry-run', '--dry-run.', '--dry-run=Yes'],
    ...['—dry-run', '–dry–run', '——dryrun', '‐‐dry‑run', '−−dryrun', '―dryrun', '—-dry-run', 'ーーdryーrun'],
    ...['－－ｄｒｙ－ｒｕｎ。', '\u200f--dry-run\u200e', '-\u200e-dry-run', '\u2066--dry-run\u2069', '--dry-run＝ｏｎ'],
  ])('%s is understood', (typed) => {
    expect(argsOf(purge, `logs ${typed}`)).toEqual({ target: 'logs', dryRun: true })
    expect(argsOf(purge, `${typed}\u00a0old  logs`)).toEqual({ target: 'old  logs', dryRun: true })
  })

  test.each([
    ['logs --dry-rnu', 'there is no flag `--dry-rnu` (did you mean `--dryRun`?)'],
    ['logs --dry run', 'there is no flag `--dry` (if it is text, put it in quotes)'],
    ['logs -n', 'no flag `--n`'],
    ['--pretend', 'no flag `--pretend`'],
    ['logs —пробно', 'no flag `--пробно`'],
    ['logs --x`@all', 'no flag `--x` ('],
    ['logs --constructor', 'no flag'],
    ['“logs --pretend', 'no flag'],
    ['logs — dry-run', 'without a space'],
    ['- dryrun logs', 'without a space'],
    ['logs --dry-run no', '`--dryRun=no`'],
    ['--dry-run false logs', '`--dryRun=no`'],
    ['logs --dry-run=maybe', 'expected yes or no'],
    ['logs --dry-run --no-dry-run', 'given twice'],
    ['--target --dry-run', '--target needs a value'],
  ])('%s is refused', (text, problem) => expect(parseArguments(purge, text).problem).toContain(problem))

  test('a flag can be negated, repeated for a list, and followed by a choice that reads as a setting', () => {
    const light = z.object({
      to: z.enum(['on', 'off', '-x']),
      fade: flag.default(true),
      tags: z.array(z.string()).optional(),
    })
    expect(argsOf(light, '--no-fade on --tags a --tags=b')).toEqual({ to: 'on', fade: false, tags: ['a', 'b'] })
    expect(argsOf(light, '-x')).toEqual({ to: '-x', fade: true })
  })

  test('no word of dashes and letters ever ends up in the text', () => {
    const dashes = fc.string({ unit: fc.constantFrom(...'-‐‑‒–—―−－﹣ー'), minLength: 1, maxLength: 3 })
    fc.assert(
      fc.property(dashes, fc.stringMatching(/^[a-zA-Z][\w=.-]{0,9}$/), (start, name) => {
        expect([undefined, 'logs']).toContain(argsOf(purge, `logs ${start}${name}`)?.target)
      }),
    )
  })
})

describe('keyboards', () => {
  test.each([
    ...[
      '„a b“',
      '„a b”',
      '«a b»',
      '»a b«',
      '»a b»',
      '「a b」',
      '『a b』',
      '”a b”',
      '“a b”',
      '‚a b‘',
      '‹a b›',
      '＂a b＂',
    ],
    ...['« a b »', '«\u202fa b\u00a0»', '《a b》', '״a b״', '\u200f"a b"\u200f', '“a b”,'],
  ])('%s is one word', (quoted) => {
    expect(argsOf(tell, `${quoted} hi`)).toEqual({ to: 'a b', text: 'hi' })
    expect(argsOf(tell, `hi —to=${quoted}`)).toEqual({ to: 'a b', text: 'hi' })
    expect(argsOf(tell, `ada ${quoted}.`)).toEqual({ to: 'ada', text: 'a b' })
  })

  test.each([
    ['Prod.', 'prod', 1],
    ['PROD, 3.', 'prod', 3],
    ['ｐｒｏｄ\u3000１２。', 'prod', 12],
    ['\u202bprod\u202c\u00a0٣', 'prod', 3],
    ['EU–West ४२।', 'eu-west', 42],
    ['staging −2.5', 'staging', -2.5],
    ['「prod」「2」', 'prod', 2],
  ])('%s', (text, env, copies) => expect(argsOf(scale, text)).toEqual({ env, copies, force: false }))

  test('what could mean two things is refused', () => {
    expect(parseArguments(scale, 'prod 1,500').problem).toBe('copies: expected a number')
    const unit = z.object({ unit: z.enum(['mb', 'MB']) })
    expect(['MB.', 'mb', 'Mb'].map((text) => argsOf(unit, text)?.unit)).toEqual(['MB', 'mb', undefined])
  })

  test('a name is tidied, unless it is quoted', () => {
    const hosts = z.object({ hosts: z.array(z.string()) })
    expect(argsOf(hosts, 'ｗｅｂ１ "ｄｂ" .. web2.').hosts).toEqual(['web1', 'ｄｂ', '..', 'web2'])
    expect(argsOf(z.object({ version: z.string().regex(/^[\w.]+$/) }), 'ｖ１.２.').version).toBe('v1.2')
  })

  test.each([
    ...[
      'Done.',
      'ＯＫ！',
      '„so“ ist es,\n  wirklich.',
      'a — b -- c',
      '- one\n- two',
      '-5 degrees -> cold',
      '👩‍💻 שלום\u200f!',
    ],
    ...['run `rm -rf x` now', '`-v`', 'he said "--force it" twice', "'tis the dogs' day"],
  ])('a last text stays %j', (text) => expect(argsOf(tell, `ada ${text}`)).toEqual({ to: 'ada', text }))

  test.each(['-- --force is  -bad', '— --force is  -bad', '"--force is  -bad"'])('%s is text', (typed) =>
    expect(argsOf(tell, `ada ${typed}`).text).toBe('--force is  -bad'),
  )

  // A parser that goes back over the text needs over ten seconds for these, and so meets the test's time-out.
  test.each(['“a ', '« ', '"\\', "'a", '-', '— ', '.', '\u200e', 'a\u200e', '@a ', '--dry-run ', '--target=„ '])(
    'a flood of %j is read',
    (piece) => {
      const flood = piece.repeat(50_000)
      expect(firstWord(`${flood} x`).length).toBeLessThanOrEqual(200)
      expect(Object.keys(parseArguments(purge, `${flood} x`))).toHaveLength(1)
    },
  )
})

test.each([
  ...[
    'ack, looking',
    'Ack.',
    'ＡＣＫ。',
    'ack，在看',
    'ack: on it',
    'ack…',
    '¡ack!',
    '\u200fack\u200e',
    'ack\u00a0now',
  ],
  ...['@milo ack', '@milo, @zoë: ack', 'and @milo **@pat** ack', '\u200f@oncall\u200e ack', 'ack「a」'],
])('%j calls ack', (request) => expect(firstWord(request)).toBe('ack'))

test.each(['ack.sh', 'ack-all', "ack's", 'do not ack', 'and ack'])('%j does not', (request) =>
  expect(firstWord(request)).not.toBe('ack'),
)

describe('in a room', () => {
  async function ops() {
    const setup = (agent) => {
      const ran = (ctx) => ctx.reply(`ran ${ctx.command} ${JSON.stringify(ctx.args)}`)
      agent.command('reboot', { description: 'restarts it' }, ran)
      agent.command('purge', { args: purge }, ran)
      agent.command('info', { allow: async ({ name }) => name === 'ada' }, ran)
      const slow = () => sleep(agent.clock, 5_000).then(() => true)
      agent.command('late', { allow: slow, timeout: '1s' }, () => agent.store.set('ran', true))
      agent.command('check', (ctx) => ctx.reply(String(agent.store.get('ran'))))
    }
    const world = createWorld()
    await world.start(definePlugin({ name: 'ops', setup }))
    return { world, ada: world.person('ada') }
  }

  test('help never runs the command', async () => {
    const { ada } = await ops()
    for (const text of ['reboot --help', 'reboot -h', 'help reboot', 'Help Reboot.', 'reboot —help', 'reboot help'])
      expect(await ada.say(`@ops ${text}`)).toEqual(['Usage: `reboot`: restarts it'])
    for (const text of ['purge logs -h', 'purge — help', 'purge -?'])
      expect(await ada.say(`@ops ${text}`)).toEqual(['Usage: `purge <target> [--dryRun]`\n- `target`: what to delete'])
    expect(await ada.say('@ops --help')).toEqual([expect.stringContaining('one of these')])
  })

  test('a command without arguments takes prose, but no flags', async () => {
    const { ada } = await ops()
    expect(await ada.say('@ops reboot, please — thanks')).toEqual(['ran reboot {}'])
    expect(await ada.say('@ops reboot now --dry-run')).toEqual([expect.stringContaining('no flag `--dry-run`')])
  })

  test('arguments start after the names and the command', async () => {
    const { ada } = await ops()
    expect(await ada.say('@ops @milo Purge: logs --dryrun')).toEqual(['ran purge {"target":"logs","dryRun":true}'])
  })

  test('an async guard is waited for, and its late yes runs nothing', async () => {
    const { world, ada } = await ops()
    expect(await ada.say('@ops İnfo')).toEqual(['ran info {}'])
    expect(await world.person('bob').say('@ops info')).toEqual([expect.stringContaining('You may not')])
    await ada.say('@ops late')
    await world.advance('1m')
    expect(await ada.say('@ops check')).toEqual(['undefined'])
  })
})
