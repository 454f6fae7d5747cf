import { type Agent, dailyBudget } from 'switch-agents'
import { createWorld } from 'switch-agents/testing'
import { expect, onTestFinished, test } from 'vitest'

async function started() {
  const world = createWorld({ now: '2026-01-05T18:29:00Z' })
  onTestFinished(() => world.close())
  let agent!: Agent
  await world.start({
    name: 'bot',
    setup(given) {
      agent = given
    },
  })
  return { world, agent }
}

test('a budget is kept in the store, apart for each person, until local midnight', async () => {
  const { world, agent } = await started()
  const open = () => dailyBudget(agent, 'spend', { timezone: 'Asia/Kolkata', limits: { tokens: 10, turns: 2 } })
  open().charge({ tokens: 4, turns: 2 })
  open().for('ada').charge({ tokens: 11 })
  expect(() => open().charge({ tokens: Number.NaN })).toThrow('finite')
  expect([open().reached, open().left('tokens'), open().for('ada').reached]).toEqual(['turns', 6, 'tokens'])
  await world.advance(61_000)
  expect([open().today, open().for('ada').reached]).toEqual([{}, undefined])
})

test('work under a lease runs again after it throws, and once for each grant', async () => {
  const { world, agent } = await started()
  const grants = []
  agent.lease(agent.rooms()[0].name, 'duty').whileHeld((grant) => {
    if (grants.push(grant) === 1) throw new Error('not yet')
  })
  await world.advance(30_000)
  expect(grants.map(({ signal }) => signal.aborted)).toEqual([false, false])
  void grants[1].release()
  await world.advance(30_000)
  expect(grants.map(({ signal }) => signal.aborted)).toEqual([true, true, false])
})

test('`whenOnline` waits for the connection, unless its signal aborts', async () => {
  const world = createWorld()
  onTestFinished(() => world.close())
  const seen = []
  await world.start({
    name: 'bot',
    setup(agent) {
      seen.push(agent.online)
      agent.whenOnline({ signal: AbortSignal.abort('gave up') }).catch((reason) => seen.push(reason))
      void agent.whenOnline().then(() => seen.push(agent.online))
    },
  })
  expect(seen).toEqual([false, 'gave up', true])
})
