import { expect, test } from 'vitest'
import { VirtualClock } from '../../../sim/clock.ts'
import { SimulatedRoom } from '../../../sim/lease/test-support/room.ts'
import { formatLeaseLine, type LeaseLine } from './lines.ts'
import { Observer } from './observer.ts'
import type { LeasePort } from './port.ts'

function watch() {
  const clock = new VirtualClock()
  const room = new SimulatedRoom(clock, () => 0, false)
  const server = { reach: 1_000, roster: ['ann'] }
  let members = ['ann']
  const port = {
    clock,
    read: async (limit: number) => room.read(Math.min(limit, server.reach)),
    isMember: (name: string) => members.includes(name),
    isListed: (name: string) => members.includes(name),
    warn() {},
    async refreshMembers() {
      members = server.roster
    },
  } as unknown as LeasePort
  const say = (name: string, line: object) =>
    room.post(name, formatLeaseLine({ lease: 'soul', id: '1', rank: 0, over: [], fence: 5, ...line } as LeaseLine))
  const chat = (count: number) => {
    for (let sent = 0; sent < count; sent++) room.post('ann', 'Hello')
  }
  return { observer: new Observer(port, 'soul', 6_000), room, server, say, chat }
}

test('a read widens until it overlaps the last one', async () => {
  const { observer, say, chat } = watch()
  chat(5)
  await observer.read()
  const { view } = observer
  say('ann', { type: 'claim' })
  chat(300)
  await observer.read()
  expect(observer.view).toBe(view)
  expect([...view.claims.keys()]).toEqual(['ann/1'])
})

test('old roots that replies pull in prove no overlap, and rule out no holder', async () => {
  const { observer, room, server, say, chat } = watch()
  for (const type of ['claim', 'won', 'drop']) say('ann', { type })
  await observer.read()
  const { view } = observer
  expect(view.grounded).toBe(true)

  const roots = [...room.entries]
  chat(20)
  for (const root of roots) room.post('ann', 'A reply', root)
  server.reach = 8
  await observer.read()
  expect(observer.view).not.toBe(view)
  expect(observer.view).toMatchObject({ grounded: false, highestFence: 5 })
})

test('a won and a drop without their claim rule out no holder, since both may have landed late', async () => {
  const { observer, say } = watch()
  for (const type of ['won', 'drop']) say('ann', { type })
  await observer.read()
  expect(observer.view.grounded).toBe(false)
})

test("nobody drops another's claim, and an outsider's lines count only once the roster names it", async () => {
  const { observer, server, say } = watch()
  for (const type of ['claim', 'won']) say('ann', { type })
  say('eve', { type: 'won', id: '2', over: ['ann/1'], fence: 9 })
  say('ann', { type: 'drop', lease: 'another' })
  await observer.read()
  expect(observer.view.holder()?.sender).toBe('ann')

  server.roster = ['ann', 'bob']
  say('bob', { type: 'drop' })
  await observer.read()
  expect(observer.view.claims.has('bob/1')).toBe(true)
  expect(observer.view.holder()?.sender).toBe('ann')

  server.roster = ['ann', 'eve']
  say('eve', { type: 'claim', id: '2' })
  await observer.read()
  expect(observer.view.holder()?.sender).toBe('eve')
})
