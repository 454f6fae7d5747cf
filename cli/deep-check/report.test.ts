import { expect, it } from 'vitest'
import { DIALECTS } from '../../sim/server/index.ts'
import { Redactor } from './redactor.ts'
import { Bench, names } from './test-support/bench.ts'
import { answer } from './test-support/wire.ts'

const BYSTANDERS = /quillon|payroll|merger|zanzibar|layoffs|vantablack|ottoline|biopsy|stand-in\.test/i

it.each(DIALECTS)("has no secret and no bystander's word on %s, and keeps the exchanges", async (dialect) => {
  const bench = new Bench(dialect)
  const { standIn } = bench
  const secrets = new Set([standIn.gatewayLogin.password])
  bench.meddle = ({ url, headers }) => {
    for (const secret of [headers.authorization?.slice(7), headers.cookie?.split('=')[1]])
      if (secret) secrets.add(secret)
    if (!url.endsWith('/media')) return undefined
    const ottoline = standIn.person('Ottoline')
    ottoline.say(names.room, `@${names.helper} my biopsy`, { files: [{ name: 'biopsy.pdf', data: 'biopsy' }] })
    ottoline.say(names.room, 'the room is not open to you')
    return answer(400, { detail: `Room merger-zanzibar of Ottoline refuses ${headers.authorization}` })
  }
  const report = (await bench.run()).report()
  const text = JSON.stringify(report)

  // The password, the token, the cookie and two keys.
  expect(secrets.size).toBe(5)
  for (const secret of secrets) expect(text).not.toContain(secret.slice(-12))
  expect(text).not.toMatch(BYSTANDERS)
  expect(text).not.toContain('not open to you')

  const { findings, exchanges } = report
  expect(findings).toContainEqual({ level: 'fail', subject: 'file', message: expect.stringMatching(/400: Room <text/) })
  expect(exchanges.find(({ path }) => path === '/agents')).toMatchObject({
    method: 'POST',
    headers: { authorization: expect.stringMatching(/^<text \d+>$/) },
    body: { name: names.caller, integration_profile: { connection_model: 'always_on' } },
    answer: { status: 200, body: { api_key: expect.stringMatching(/^<\w+ \d+>$/) } },
  })
  const listed = exchanges.find(({ method, path }) => method === 'GET' && path === '/gateway/rooms').answer.body
  expect(listed.map(({ name }) => name.replace(/ \d+/, '')).sort()).toEqual(['<text>', names.room])
  const events = exchanges.filter(({ path }) => /\/(events|ws)$/.test(path))
  expect(JSON.stringify(events)).toMatch(
    /"type":"message".*"addressed":true,.*"body":"@check-\w+-helper Check \d+: a mention"/,
  )
})

it('hides what a newer server may put in fields that are not known, and keeps the shape', () => {
  const redactor = new Redactor({ own: ['check-1'], secrets: ['open.the.room'] })
  const shown = redactor.value({
    next_cursor: null,
    room_motto: 'all agents',
    status: 'Ottoline is away',
    code: 'open.the.room',
    phone: 5551234567,
    limit: 20,
    password: 'Ottoline',
    members: { ottoline: { online: true }, 'check-1': ['check-1', 'all agents', ''] },
    metadata: { room: 7 },
    sender: '@switch-slack-1-ottoline:vantablack.com',
    detail: [{ loc: ['body', 'name'], msg: 'Field required for Ottoline.', input: 'the room' }],
    content: [{ type: 'text', text: '{"name":"Ottoline"}' }],
  })
  expect(shown).toEqual({
    next_cursor: null,
    'room_<text 1>': '<text 2>',
    status: '<text 3>',
    code: '<text 4>',
    '<text 5>': 0,
    limit: 20,
    password: '<secret>',
    members: { '<text 6>': { online: true }, 'check-1': ['check-1', '<text 2>', ''] },
    metadata: { '<text 7>': 0 },
    sender: '@switch-<text 8>',
    detail: [{ loc: ['body', 'name'], msg: 'Field required for <text 9>.', input: '<text 10>' }],
    content: [{ type: 'text', text: '{"name":"<text 9>"}' }],
  })
})
