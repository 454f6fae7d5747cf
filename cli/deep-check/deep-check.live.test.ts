import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { Http } from '../../framework/switch/wire/http.ts'
import { Gateway } from '../../rooms/bootstrap/gateway.ts'
import { folderWith } from '../../rooms/test-support/site.ts'
import { cli, serverFor, start } from '../test-support/cli.ts'

async function setUp() {
  const server = await serverFor([])
  const gateway = await Gateway.login(new Http({ server: server.url }), server.gatewayLogin)
  /** What the server still has of the run that printed this plan. */
  const remains = async (plan) => {
    const [room] = /check-[\da-f]{8}/.exec(plan)
    const names = [...(await gateway.agentIds()).keys(), ...(await gateway.rooms()).map(({ name }) => name)]
    return names.filter((name) => name.startsWith(room))
  }
  return { server, remains, options: { cwd: folderWith({}), env: server.env } }
}

it('passes with no manifest, writes a report without secrets, and leaves nothing behind', async () => {
  const { server, remains, options } = await setUp()
  const { code, stdout, stderr } = await cli(['check', '--deep', '--yes', '--json', '--report', 'report.json'], options)
  const { findings } = JSON.parse(stdout)
  expect(findings.filter(({ level, subject }) => level !== 'ok' && subject !== 'control')).toEqual([])
  expect(findings.map(({ subject }) => subject).join(' ')).toBe(
    'server login room listing connect mention thread file control role history reconnect clean-up',
  )
  expect([code, await remains(stderr)]).toEqual([0, []])
  const report = readFileSync(join(options.cwd, 'report.json'), 'utf8')
  expect(JSON.parse(report).exchanges).toContainEqual(expect.objectContaining({ step: 'clean-up', method: 'DELETE' }))
  for (const secret of [server.registrationToken, ...Object.values(server.gatewayLogin), new URL(server.url).host])
    expect(report).not.toContain(secret)
})

it('cleans up on Ctrl-C', async () => {
  const { remains, options } = await setUp()
  const check = start(['check', '--deep', '--yes'], options)
  await check.prints('connect:')
  expect(await remains(check.stderr)).toHaveLength(3)
  check.child.kill('SIGINT')
  const { code, stdout, stderr } = await check.exited
  expect(stdout).toMatch(/skip {2}reconnect: Not tried.*ok {4}clean-up: Deleted.*1 failure, 0 warnings, \d not tried/s)
  expect([code, await remains(stderr)]).toEqual([1, []])
})

it.skipIf(process.env.SWITCH_LIVE)('names what is left when a second Ctrl-C cuts the clean-up short', async () => {
  const { server, options } = await setUp()
  const check = start(['check', '--deep', '--yes', '--report', 'report.json'], options)
  await check.prints('connect:')
  server.standIn.inject('drop-request', { path: '/gateway/rooms', rate: 1, silent: true })
  const pressing = setInterval(() => check.child.kill('SIGINT'), 200)
  const { code, stderr } = await check.exited.finally(() => clearInterval(pressing))
  expect(code).toBe(130)
  expect(stderr).toMatch(/room check-\w+ may be left.*-caller may be left.*-helper may be left.*Wrote report.json/s)
})

it('makes nothing without consent, or with a report that would replace a file', async () => {
  const { remains, options } = await setUp()
  const [unasked, clash, shallow] = await Promise.all([
    cli(['check', '--deep'], { ...options, input: 'yes\n' }),
    cli(['check', '--deep', '--yes', '--report', '.'], options),
    cli(['check', '--report', 'report.json'], options),
  ])
  expect(unasked).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/register two.*Add --yes/s) })
  expect(clash).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('choose another path') })
  expect(shallow).toMatchObject({ code: 2, stderr: expect.stringContaining('Add --deep') })
  expect([...(await remains(unasked.stderr)), ...(await remains(clash.stderr))]).toEqual([])
})
