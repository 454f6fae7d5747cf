import { describe, expect, test } from 'vitest'
import { bench } from '../test-support/bench.ts'

const BUSY = { 'retry-after': '1' }
const pathOf = ({ url }) => new URL(url).pathname

describe('a busy gateway', () => {
  test.each([429, 503])('that answers %i is waited for', async (status) => {
    const b = bench('0.32')
    const turnedAway = new Set()
    const network = b.intercepting((request) => {
      const what = `${request.method} ${pathOf(request)}`
      if (!what.includes('/gateway') || turnedAway.delete(what)) return undefined
      turnedAway.add(what)
      return [status, { detail: 'Busy' }, BUSY]
    })
    expect(await b.run({ ...b.token, ...b.login }, { network })).toMatchObject({ left: [], failures: [] })
    expect((await b.rooms()).map(({ name }) => name)).toEqual(['den', 'ledger'])
  })

  test('that made the room before it gave up is not asked for another', async () => {
    const b = bench('0.32')
    const network = b.intercepting(async (request, real) => {
      if (request.method === 'POST' && pathOf(request) === '/gateway/rooms') return [503, await real(), BUSY]
    })
    expect((await b.run({ ...b.token, ...b.login }, { network })).failures).toEqual([])
    expect((await b.rooms()).map(({ name }) => name)).toEqual(['den', 'ledger'])
  })

  test('is given up on after half a minute', async () => {
    const b = bench('0.32')
    const start = b.clock.now()
    const network = b.intercepting((request) => (pathOf(request) === '/health' ? undefined : [429, {}, BUSY]))
    await expect(b.run(b.login, { network })).rejects.toMatchObject({ code: 'throttled' })
    expect(Math.round((b.clock.now() - start) / 1_000)).toBe(30)
  })
})

test('an Origin is sent only to a gateway that insists on one', async () => {
  const allowing = async (origin) => {
    const b = bench('0.19')
    const network = b.intercepting((request) => {
      const isChecked = request.method !== 'GET' && pathOf(request).startsWith('/gateway')
      if (isChecked && request.headers.origin !== origin)
        return [403, { detail: "This request didn't come from Switch." }]
    })
    return b.run({ ...b.token, ...b.login }, { network })
  }
  expect(await allowing(undefined)).toMatchObject({ left: [], failures: [] })
  expect(await allowing('http://stand-in.test')).toMatchObject({ left: [], failures: [] })
  await expect(allowing('https://other.test')).rejects.toThrow(/http:\/\/stand-in.test.*GATEWAY_PUBLIC_URL/)
})

test('an account with several workspaces is asked to choose the one that its agents are in', async () => {
  const b = bench('0.32')
  b.standIn.addWorkspace('Empty')
  const run = (workspace) => b.run({ ...b.token, ...b.login, SWITCH_GATEWAY_WORKSPACE: workspace })
  await expect(run()).rejects.toThrow(/several workspaces.*SWITCH_GATEWAY_WORKSPACE.*default, empty/)
  await expect(run('emtpy')).rejects.toThrow('Did you mean "empty"?')
  await expect(run('empty')).rejects.toThrow(/north is not in the workspace.*default, empty/)
  expect(await run('Default')).toMatchObject({ left: [], failures: [] })
  expect(await run()).toMatchObject({ steps: [], left: [] })
})
