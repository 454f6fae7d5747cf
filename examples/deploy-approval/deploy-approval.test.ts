import { createWorld } from 'switch-agents/testing'
import { expect, test } from 'vitest'
import { withFakeService } from './test-support/crashes.ts'

/** Bob has asked for a deploy. He and Ada are the approvers. */
async function requested(config = {}, options = {}) {
  const world = createWorld(options)
  const { service, plugin } = withFakeService()
  const [ada, bob] = [world.person('ada'), world.person('bob')]
  const deployer = await world.start(plugin, {
    name: 'deployer',
    config: { approvers: [ada.id, bob.id], deployUrl: 'http://deploy.test', verifyAfter: '1m', ...config },
  })
  const request = await bob.say('@deployer deploy prod latest')
  return { world, service, orders: service.calls.orders, ada, bob, deployer, request }
}

test.each([
  ['in words', {}],
  ['on a card', { dialect: '0.32', chatApp: true }],
])('neither the requester nor a namesake of an approver can approve %s', async (_how, options) => {
  const { world, orders, ada, bob, deployer, request } = await requested({}, options)
  await bob.approve()
  await world.person('ada', { id: '@mallory:chat' }).approve()
  expect(orders).toEqual([])
  await ada.approve()
  await world.advance('55s')
  expect(orders).toEqual([{ env: 'prod', version: '1.1', key: request.id, approvedBy: ada.id }])
  expect(deployer.messages.at(-1)).toMatchObject({ text: 'Deployed 1.1 to prod.', thread: request.id })
  await world.advance('10s')
  expect(deployer.posts.at(-1)).toBe('1.1 to prod is healthy: no errors')
})

test('a no, silence and "stop" each deploy nothing', async () => {
  const { world, orders, ada, bob, deployer } = await requested({ approveWithin: '30s' })
  expect(await ada.say('no')).toEqual(['Not deploying: ada said no.'])
  await bob.say('@deployer deploy prod 2.0')
  await world.advance('35s')
  expect(deployer.posts.at(-1)).toBe('Not deploying: nobody approved in time.')
  await bob.say('@deployer deploy prod 2.1')
  expect(await bob.say('@deployer stop')).toEqual([expect.stringMatching(/^Stopped/)])
  await ada.say('yes')
  expect(orders).toEqual([])
})

test('the only approver is told that someone else has to ask', async () => {
  const { request } = await requested({ approvers: ['@bob:stand-in'] })
  expect(request).toEqual(['You are the only approver, so someone else has to ask.'])
})

test('an unknown outcome is tried again under the same key, and a refusal is final', async () => {
  const { world, service, ada, deployer, request } = await requested()
  const keys = []
  service.deploy = async ({ key }) => {
    if (keys.push(key) === 1) throw new Error('No answer.')
    return { ok: false, report: 'prod is frozen' }
  }
  await ada.approve()
  await world.advance('30s')
  expect(keys).toEqual([request.id, request.id])
  expect(deployer.posts.slice(1)).toEqual(['Could not deploy 1.1 to prod: prod is frozen'])
})

test('it says so when the service stays down', async () => {
  const { world, service, ada, deployer, request } = await requested()
  service.deploy = () => Promise.reject(new Error('No answer.'))
  await ada.approve()
  await world.advance('15m')
  expect(deployer.messages.slice(1)).toMatchObject([
    { text: expect.stringMatching(/^I gave up.*No answer/), thread: request.id },
  ])
})
