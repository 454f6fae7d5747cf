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

describe('an account with several workspaces', () => {
  const tenants = [
    { id: '1', slug: 'work', name: 'Day job' },
    { id: '2', slug: 'crabs', name: 'Crab Club' },
  ]

  /** The stand-in is the workspace `crabs`, and `work` is empty. */
  function withWorkspaces(selected) {
    const b = bench('0.32')
    const network = b.intercepting((request) => {
      const path = pathOf(request)
      const { cookie = '' } = request.headers
      if (path === '/gateway/auth/session') return [200, { tenant: selected, tenants }]
      if (path === '/gateway/tenants/2/switch') return [200, {}, { 'set-cookie': [cookie, 'in=crabs'] }]
      if (path === '/gateway/agents' && !cookie.includes('in=crabs')) return [200, []]
    })
    return (workspace) => b.run({ ...b.token, ...b.login, SWITCH_GATEWAY_WORKSPACE: workspace }, { network })
  }

  test.each(['crabs', 'crab club'])('works in the one called %s', async (name) => {
    expect(await withWorkspaces(tenants[0])(name)).toMatchObject({ left: [], failures: [] })
  })

  test('is asked to choose, if it is in none or in another than the agents', async () => {
    await expect(withWorkspaces(null)()).rejects.toThrow(/several workspaces.*SWITCH_GATEWAY_WORKSPACE.*work, crabs/)
    await expect(withWorkspaces(tenants[0])()).rejects.toThrow(/north is not in the workspace.*work, crabs/)
    await expect(withWorkspaces(null)('carbs')).rejects.toThrow('Did you mean "crabs"?')
  })
})
