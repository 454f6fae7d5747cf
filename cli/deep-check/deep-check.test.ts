import { describe, expect, it } from 'vitest'
import { DIALECTS } from '../../sim/server/index.ts'
import { Bench, names, passed, remarks, UNTOUCHED } from './test-support/bench.ts'
import { answer, textOf } from './test-support/wire.ts'

const STEPS = ['mention', 'thread', 'file', 'control', 'role', 'history', 'reconnect']
const failures = (check) => remarks(check).filter((line) => line.startsWith('fail'))
const resultOf = (check, step) => check.results.find(({ subject }) => subject === step)
const bodyOf = ({ body }) => Buffer.from(body ?? '').toString()

/** Someone at the terminal who agrees, and then types what they are told to. */
const typist = ({ standIn }) => ({
  agrees: async () => true,
  tell: (text) => standIn.person('ada').say(names.chatRoom, text.slice(text.indexOf('!'))),
})

describe.each(DIALECTS)('on %s', (dialect) => {
  it('passes every step with a login and a person, and leaves nothing behind', async () => {
    const bench = new Bench(dialect)
    const check = await bench.run({ person: typist(bench) })
    expect(remarks(check)).toEqual([])
    expect(passed(check)).toEqual(['server', 'login', 'room', 'listing', 'connect', ...STEPS, 'clean-up'])
    expect(resultOf(check, 'server').message).toContain(dialect === '0.9' ? 'unknown version' : `Switch ${dialect}.`)
    expect(resultOf(check, 'connect').message).toContain({ 0.9: 'poll', 0.19: 'sse' }[dialect] ?? 'websocket')
    expect(resultOf(check, 'control').message).toContain(dialect === '0.32' ? 'Console' : 'chat app')
    expect(await bench.contents()).toEqual(UNTOUCHED)
  })

  it('does what the token alone allows, and says what a login would add', async () => {
    const bench = new Bench(dialect)
    const check = await bench.run({ login: undefined })
    expect(remarks(check)).toEqual([
      ...(dialect === '0.19' ? [expect.stringMatching(/^skip mention: .*only its owner.*SWITCH_GATEWAY_EMAIL/)] : []),
      expect.stringMatching(/^skip control: Not tried: only a person.*SWITCH_GATEWAY_EMAIL/),
      expect.stringMatching(/^warn clean-up: The room check-0a1b2c3d is archived.*DELETE \/gateway\/rooms\/\w/),
    ])
    expect(await bench.contents()).toEqual([`${names.room} (archived)`, ...UNTOUCHED])
  })

  it.each([
    ['an agent', /"name":"check-\w+-helper"/],
    ['the room', /"internal_only":true/],
  ])('removes %s whose answer was lost', async (_, pattern) => {
    const bench = new Bench(dialect)
    bench.meddle = (request, pass) => {
      if (!pattern.test(bodyOf(request))) return undefined
      bench.meddle = undefined
      return pass(request)
        .then(textOf)
        .then(() => Promise.reject(new Error('lost')))
    }
    const check = await bench.run()
    expect(failures(check)).toEqual([expect.stringMatching(/^fail (server|room): Switch did not answer.*lost/)])
    expect(STEPS.map((step) => resultOf(check, step).level)).toEqual(STEPS.map(() => 'skip'))
    expect(await bench.contents()).toEqual(UNTOUCHED)
  })

  it.each([
    ['a registration', /"name":"check-\w+-caller"/],
    ['the making of the room', /"internal_only":true/],
    ['the role', /"role":"checker"/],
    ['the outage', /while the agent is away/],
  ])('cleans up after a stop during %s', async (_, pattern) => {
    const bench = new Bench(dialect)
    bench.meddle = (request) => void (pattern.test(bodyOf(request)) && bench.stop.abort())
    const check = await bench.run()
    expect(failures(check)).toEqual(['fail check: It was stopped before its end.'])
    expect(resultOf(check, 'reconnect').level).toBe('skip')
    expect(await bench.contents()).toEqual(UNTOUCHED)
  })
})

describe('on a server with one fault, only that step fails, and says why', () => {
  const refusing =
    (pattern, status, json = { detail: 'Out of order' }) =>
    (bench) => {
      bench.meddle = (request) =>
        pattern.test(`${request.method} ${request.url} ${bodyOf(request)}`) ? answer(status, json) : undefined
    }
  const rewriting = (pattern, change) => (bench) => {
    bench.meddle = (request, pass) =>
      pattern.test(`${request.url} ${bodyOf(request)}`)
        ? pass(request).then(async (response) => answer(200, change(JSON.parse(await textOf(response)))))
        : undefined
  }
  const framing = (pattern, change) => (bench) => {
    bench.onFrame = (text) => (pattern.test(text) ? change(text) : text)
  }
  const reversed = ({ result }) => ({
    result: {
      ...result,
      threads: result.threads
        .map(({ root, replies }) => ({ root: { ...root, timestamp: 4e12 - root.timestamp }, replies }))
        .reverse(),
    },
  })

  it.each([
    ['listing', /Out of order/, refusing(/list_all_rooms/, 400)],
    [
      'mention',
      /did not mark it/,
      framing(/a mention/, (text) => text.replace('"addressed":true', '"addressed":false')),
    ],
    ['mention', /Waited 30 s for Switch to take a post.*message was answered with 500/, refusing(/a mention/, 500)],
    [
      'thread',
      /arrived outside it/,
      framing(/in a thread/, (text) => text.replace(/"thread_id":"[^"]+"/, '"thread_id":null')),
    ],
    ['thread', /Out of order/, refusing(/post_message/, 400)],
    ['file', /Out of order/, refusing(/POST \S+media/, 413)],
    ['file', /not those that were sent/, refusing(/GET \S+media/, 200)],
    ['control', /Waited 30 s for !reset/, framing(/session_command/, () => undefined)],
    ['control', /Out of order/, refusing(/controls/, 403)],
    ['role', /Out of order/, refusing(/assume_role/, 400)],
    ['role', /still lists a holder/, refusing(/release_role/, 200, { result: {} })],
    ['history', /wrong order/, rewriting(/read_context.*"limit":50/, reversed)],
    [
      'history',
      /page before/,
      rewriting(/read_context.*"before"/, ({ result }) => ({ result: { ...result, threads: [] } })),
    ],
    ['reconnect', /found only in history|for a message to reach/, framing(/after the outage/, () => undefined)],
  ])('%s: %s', async (step, reason, breakIt) => {
    const bench = new Bench('0.32')
    breakIt(bench)
    const check = await bench.run()
    expect(failures(check)).toEqual([expect.stringMatching(new RegExp(`^fail ${step}: .*(${reason.source})`))])
    expect(passed(check)).toEqual(expect.arrayContaining(STEPS.filter((other) => other !== step)))
    expect(await bench.contents()).toEqual(UNTOUCHED)
  })
})

it('does not take a refused mention for a policy where the policy admits it', async () => {
  const bench = new Bench('0.31')
  bench.onFrame = (text) => text.replace('"addressed":true', '"addressed":false')
  expect(resultOf(await bench.run({ login: undefined }), 'mention').level).toBe('fail')
})

it('says why the agents did not become ready, and passes no step', async () => {
  const bench = new Bench('0.19')
  bench.meddle = ({ url }) => (url.includes('/events') ? answer(502, { detail: 'Bad gateway' }) : undefined)
  const check = await bench.run()
  expect(failures(check)).toEqual([expect.stringMatching(/^fail connect: Waited 30 s.*events was answered with 502/)])
  expect(passed(check)).toEqual(['server', 'login', 'room', 'listing', 'clean-up'])
  expect(await bench.contents()).toEqual(UNTOUCHED)
})

it('warns of a fact in an unknown shape, under the step that met it', async () => {
  const bench = new Bench('0.32')
  bench.meddle = (request, pass) =>
    request.url.endsWith('list_bridges')
      ? pass(request).then(async (response) => {
          const { result } = JSON.parse(await textOf(response))
          return answer(200, { result: result.map((bridge) => ({ ...bridge, is_default: 'yes' })) })
        })
      : undefined
  expect(remarks(await bench.run())).toEqual([expect.stringMatching(/^warn listing: .*list_bridges.*unknown shape/)])
})

it('goes on with the token after a bad login', async () => {
  const check = await new Bench('0.32').run({ login: { email: 'ada@example.com', password: 'wrong' } })
  expect(failures(check)).toEqual([expect.stringMatching(/^fail login: The gateway refused/)])
  expect(passed(check)).toEqual(expect.arrayContaining(['mention', 'reconnect']))
})

it('makes no channel unless the person agrees, and does not pass a control that nobody typed', async () => {
  const declined = new Bench('0.19')
  const bridged = []
  declined.meddle = (request) => void (bodyOf(request).includes('bridge_id') && bridged.push(request.url))
  const check = await declined.run({ person: { agrees: async () => false, tell() {} } })
  expect([remarks(check), bridged]).toEqual([[expect.stringMatching(/^skip control: .*you chose not to/)], []])

  const silent = new Bench('0.19')
  const person = { agrees: async () => true, tell() {} }
  expect(remarks(await silent.run({ person }))).toEqual([expect.stringMatching(/^fail control: Waited 180 s/)])
  expect(await silent.contents()).toEqual(UNTOUCHED)
})

it('offers no channel in a chat app where Switch cannot make one', async () => {
  const bench = new Bench('0.19')
  bench.standIn.addBridge('Quillon Chat', { channels: 'none' })
  const check = await bench.run({ person: typist(bench) })
  expect(remarks(check)).toEqual([expect.stringMatching(/^skip control: .*cannot make a channel/)])
})

describe('the clean-up', () => {
  it("leaves somebody else's agent and room of the same names alone", async () => {
    const bench = new Bench('0.19')
    bench.standIn.addAgent(names.helper)
    bench.standIn.addRoom({ name: names.room, agents: [names.helper] })
    expect(failures(await bench.run())).toEqual([expect.stringMatching(/^fail server: The name .* is taken/)])
    expect(await bench.contents()).toEqual([names.room, names.helper, ...UNTOUCHED])
  })

  it('outlasts busy answers and lost ones', async () => {
    const bench = new Bench('0.32')
    const tries = new Map()
    bench.meddle = (request, pass) => {
      if (request.method !== 'DELETE') return undefined
      tries.set(request.url, (tries.get(request.url) ?? 0) + 1)
      if (tries.get(request.url) === 1) return answer(503, { detail: 'busy' })
      return tries.get(request.url) === 2
        ? pass(request)
            .then(textOf)
            .then(() => Promise.reject(new Error('lost')))
        : undefined
    }
    expect(remarks(await bench.run())).toEqual([])
    expect(await bench.contents()).toEqual(UNTOUCHED)
  })

  it('removes an agent whose key was revoked on the way', async () => {
    const bench = new Bench('0.32')
    bench.meddle = ({ url }) => void (url.endsWith('release_role') && bench.standIn.revokeKey(names.helper))
    expect(failures(await bench.run({ login: undefined }))[0]).toMatch(/^fail role: .*401/)
    expect(await bench.contents()).toEqual([`${names.room} (archived)`, ...UNTOUCHED])
  })

  it('archives a room that the login cannot see, and does not call it deleted', async () => {
    const bench = new Bench('0.19')
    bench.meddle = ({ method, url }) =>
      method === 'DELETE' && url.includes('/rooms/') ? answer(404, { detail: 'Room not found' }) : undefined
    expect(remarks(await bench.run()).at(-1)).toMatch(/^warn clean-up: .* is archived, not deleted: .*404/)
    expect(await bench.contents()).toEqual([`${names.room} (archived)`, ...UNTOUCHED])
  })

  it('names what it could not remove, and how to remove it', async () => {
    const bench = new Bench('0.19')
    bench.meddle = ({ method, url }) =>
      method === 'DELETE' || url.endsWith('archive_room') ? answer(500, { detail: 'Out of order' }) : undefined
    const check = await bench.run()
    expect(failures(check)).toEqual([
      expect.stringMatching(`room ${names.room} is left.*Out of order.*Rooms page`),
      expect.stringMatching(`agent ${names.caller} is left.*Out of order.*Agents page`),
      expect.stringMatching(`agent ${names.helper} is left.*Out of order.*Agents page`),
    ])
    expect(passed(check)).not.toContain('clean-up')
  })
})
