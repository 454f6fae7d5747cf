import { sleep } from 'switch-agents'
import { crashEverywhere } from 'switch-agents/testing'
import { expect } from 'vitest'
import { deployApproval } from '../deploy-approval.ts'

/** The plugin on a stand-in for the deploy service, whose `latest` moves with each plan. A deploy takes a second. */
export function withFakeService() {
  const calls = { plans: 0, orders: [] }
  let clock
  const service = {
    calls,
    plan: async ({ version }) => ({ version: version.replace('latest', `1.${++calls.plans}`), changes: 'Two fixes.' }),
    async deploy(order, signal) {
      calls.orders.push(order)
      await sleep(clock, 1_000, signal)
      return { ok: true, report: 'done' }
    },
    verify: async () => ({ ok: true, report: 'no errors' }),
  }
  const plugin = deployApproval(() => service)
  function setup(agent, config) {
    // The agent's clock stops at a crash, which cuts the deploy short.
    clock = agent.clock
    return plugin.setup(agent, config)
  }
  return { service, plugin: { ...plugin, setup } }
}

/** A deploy from its request to its verdict, with a crash at each point in turn. */
export function crashADeploy(dialect, verifyAfter) {
  let service
  return crashEverywhere(
    () => {
      const made = withFakeService()
      service = made.service
      return made.plugin
    },
    async (world, deployer) => {
      await world.person('bob').say('@deploy-approval deploy prod latest')
      await world.person('ada').approve()
      await world.advance(verifyAfter)
      await world.advance('5s')
      expect(deployer.posts.at(-1)).toBe('1.1 to prod is healthy: no errors')
    },
    {
      dialects: [dialect],
      config: { approvers: ['@ada:stand-in'], deployUrl: 'http://deploy.test', verifyAfter },
      // A deploy that is cut short is asked for again, so it is the keys that are counted.
      observe: () => ({
        plans: service.calls.plans,
        deploys: new Set(service.calls.orders.map(({ key }) => key)).size,
      }),
    },
  )
}
