import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import type { KeeperSettings } from '../../../../sim/demo/manifest.ts'
import { HermitWorld } from '../../../../sim/scenarios/world.ts'

const packageDir = fileURLToPath(new URL('../../../..', import.meta.url))

/** Keepers with these settings, by host, on the stand-in and a virtual clock. Each has a window folder of its own. */
export async function denOf(hosts: Record<string, KeeperSettings>) {
  const world = new HermitWorld({ friends: {} }, { packageDir, seed: 1 })
  onTestFinished(() => world.close())
  const quick = { arriveAfter: '0s', minStay: '0s' }
  const plans = Object.entries(hosts).map(([host, config]) => [
    host,
    { config: { ...quick, windowDir: join(world.dir, host), ...config } },
  ])
  await world.join(Object.fromEntries(plans))
  return {
    world,
    async say(text: string, name = 'Ada') {
      world.standIn.person(name).say('hermit-den', text)
      await world.advance('2s')
    },
    /** Resolves to how long the hand-on took. */
    async handOn(from: string, to: string) {
      world.friend(to).sit()
      await world.advance('10s')
      await world.friend(from).api.call('POST /v1/depart', { body: {} })
      const took = await world.untilHolder(to)
      await world.advance('2s')
      return took
    },
  }
}
