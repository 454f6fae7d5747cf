import { SwitchAgentsError } from '../../framework/base/errors.ts'
import type { Web } from '../../framework/web/types.ts'
import type { StandIn } from '../server/index.ts'
import type { KeeperGroup } from './group.ts'

/** GET /laptops */
export interface DemoState {
  source: 'stand-in'
  switch: 'up' | 'down'
  laptops: { host: string; url: string; lid: 'open' | 'closed' }[]
}

/** The routes for breaking things on purpose. */
export function serveControl({ app }: Web, standIn: StandIn, group: KeeperGroup, tell: (line: string) => void): void {
  const actions: Record<string, (host: string) => Promise<unknown>> = {
    'lid-slam': async (host) => group.processes.get(host)?.kill(),
    async awake(host) {
      await group.start(host)
      await group.setPresence(host, 'awake')
    },
    away: (host) => group.setPresence(host, 'asleep'),
  }
  for (const [name, act] of Object.entries(actions)) {
    app.post(`/${name}/:host`, async (request) => {
      const host = request.req.param('host')
      if (!group.hosts.includes(host)) {
        return request.json({ error: `There is no such host. Use one of: ${group.hosts.join(', ')}.` }, 404)
      }
      try {
        await act(host)
      } catch (error) {
        if (error instanceof SwitchAgentsError) return request.json({ error: error.message }, 409)
        throw error
      }
      tell(`${name}: ${host}`)
      return request.json({ ok: true })
    })
  }
  for (const way of ['down', 'up'] as const) {
    app.post(`/switch/${way}`, (request) => {
      standIn[way]()
      tell(`The stand-in Switch is ${way}.`)
      return request.json({ ok: true })
    })
  }
  app.get('/laptops', async (request) => {
    const laptops = [...group.processes].map(async ([host, keeper]) => ({
      host,
      url: await keeper.ready.then(
        ({ url }) => url,
        () => '',
      ),
      lid: keeper.running ? ('open' as const) : ('closed' as const),
    }))
    const state: DemoState = {
      source: 'stand-in',
      switch: standIn.isUp ? 'up' : 'down',
      laptops: await Promise.all(laptops),
    }
    return request.json(state)
  })
}
