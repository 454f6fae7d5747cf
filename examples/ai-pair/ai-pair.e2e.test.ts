// The real SDK and provider package, over HTTP to a scripted server. No model is behind it.
import { crashEverywhere } from 'switch-agents/testing'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { KEY, scriptedProvider } from '../../ai/test-support/provider.ts'

function script({ messages, results }) {
  if (messages[0].content.includes('about orders'))
    return results.length === 0 ? [['findOrder', { order: 1001 }]] : `It ${JSON.parse(results[0]).state}.`
  if (results.length === 0) return [['delegate', { agent: 'clerk', request: 'What of 1001?' }]]
  if (results.length > 1) return `${JSON.parse(results[0]).text} ${results[1]} ${JSON.parse(results[2]).notApproved}`
  return [
    ['refund', { order: 1001, euros: 40 }],
    ['refund', { order: 1002, euros: 999 }],
  ]
}

describe.each([
  [6, 'ai-6', 'openai-compatible-2'],
  [7, 'ai', '@ai-sdk/openai-compatible'],
])('with ai %s', (version, sdk, compatible) => {
  const provider = scriptedProvider(script)
  const realFetch = fetch
  let server, createDesk, clerk
  /** Calls that are on the wire, and those whose answers reached an agent that was alive. */
  let calls = { open: new Set(), finished: 0 }

  beforeAll(async () => {
    vi.resetModules()
    const [ai, providers] = [await vi.importActual(sdk), await vi.importActual(compatible)]
    vi.doMock('ai', () => ai)
    vi.doMock('@ai-sdk/openai-compatible', () => providers)
    ;({ createDesk } = await import('./desk.ts'))
    clerk = (await import('./clerk.ts')).default
    server = await provider.listen()
    vi.stubEnv('MODEL_KEY', KEY)
    vi.stubGlobal('fetch', (url, init) => {
      expect(new Headers(init.headers).get('user-agent')).toContain(`ai/${version}.`)
      const own = calls
      const processOf = () => (init.body.includes('help desk') ? own.desk.process : 'the clerk')
      const caller = processOf()
      const call = realFetch(url, init).then(async (response) => {
        const body = await response.text()
        // The kit cannot close a crashed agent's sockets.
        if (!caller || caller !== processOf()) throw new Error('The caller has crashed.')
        own.finished++
        return new Response(body, response)
      })
      own.open.add(call)
      return call.finally(() => own.open.delete(call))
    })
  })
  afterAll(async () => {
    vi.unstubAllGlobals()
    vi.unstubAllEnvs()
    await server.close()
  })

  /** Each advance of virtual time also waits for the wire, so that every run keeps one timetable. */
  function prepare({ clock }) {
    const advance = clock.advance.bind(clock)
    clock.advance = async (duration) => {
      await advance(duration)
      while (calls.open.size > 0) {
        await Promise.allSettled(calls.open)
        await new Promise(setImmediate)
      }
    }
  }

  async function settle(world) {
    for (let round = 0; round < 4; round++) await world.advance('1s')
  }

  test.each(['0.19', '0.32'])(
    'on %s no crash repeats a finished call, or pays what was not approved',
    async (dialect) => {
      const config = { url: server.baseURL, model: 'scripted' }
      let paid
      const fresh = () => {
        paid = []
        calls = { open: new Set(), finished: 0 }
        return createDesk((refund) => paid.push(refund))
      }
      async function scenario(world, desk) {
        calls.desk = desk
        await world.start(clerk, { config })
        const ada = world.person('ada')
        await ada.say('@desk refund order 1001')
        await settle(world)
        expect(paid).toEqual([])
        await ada.approve('1001')
        await ada.deny('1002')
        await settle(world)
        expect(desk.posts.at(-1)).toBe(
          'It arrived broken. Refunded. A person refused this call, so refund was not run.',
        )
        expect([paid, calls.finished]).toEqual([[{ order: 1001, euros: 40 }], 5])
      }
      const { crashes } = await crashEverywhere(fresh, scenario, {
        config,
        prepare,
        settle: '2s',
        dialects: [dialect],
        observe: () => paid,
      })
      expect(crashes).toBeGreaterThan(30)
    },
  )
})
