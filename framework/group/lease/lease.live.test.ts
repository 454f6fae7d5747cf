import { setTimeout as delay } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { liveFriends, PATIENT } from '../test-support/live.ts'

test('three members that claim at once hold one after another, with a rising fence', async () => {
  const { real, addRoom, start } = await liveFriends()
  const room = await addRoom()
  const members = await Promise.all(
    [0, 1, 2].map((index) => start(index, room, (agent) => agent.lease('ledger', 'soul'))),
  )
  const holders = () => members.filter(({ it }) => it.held).map(({ name }) => name)
  const [races, hold] = real ? [100, 500] : [2, 100]
  let fence = 0

  for (let race = 0; race < races; ) {
    const over = new AbortController()
    const holdersAtEachGrant: string[][] = []
    const grants = members.map(async ({ it }) => {
      const grant = await it.acquire({ signal: over.signal })
      holdersAtEachGrant.push(holders())
      return grant
    })
    const grant = await Promise.any(grants)
    expect(grant.fence).toBeGreaterThan(fence)
    fence = grant.fence
    // The losers go on trying, so a second winner would have time to show.
    await delay(hold)
    for (const names of holdersAtEachGrant) expect(names.length).toBeLessThan(2)
    // On a server too slow to confirm it, the winner rightly lets go. That race is run again.
    if (!grant.signal.aborted) {
      expect(holdersAtEachGrant).toEqual([[expect.any(String)]])
      race++
    }
    over.abort()
    await Promise.allSettled(grants.map(async (granted) => (await granted).release()))
    // A member that has just released holds back for half a second, and would miss the next race.
    await Promise.all([delay(600), expect.poll(() => members.some(({ it }) => it.holder), PATIENT).toBe(false)])
  }
}, 1_800_000)

test('the role follows the lease from one holder to the next', async () => {
  const { agents, addRoom, start } = await liveFriends()
  const room = await addRoom()
  const options = { role: { room: 'ledger', name: 'soul' } }
  const members = await Promise.all(
    [0, 1].map((index) => start(index, room, (agent) => agent.lease('ledger', 'soul', options))),
  )
  const roleHolders = () => agents[2].client.roleHolders(room, 'soul')
  for (const { it, name, stop } of members) {
    await it.acquire()
    await expect.poll(() => it.instructions, PATIENT).toBe('Be kind.')
    expect(await roleHolders()).toEqual([name])
    await stop()
  }
  expect(await roleHolders()).toEqual([])
})
