import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { switchUnderTest } from '../test-support/server.ts'
import { connectChat } from './test-support/chat.ts'
import { newSuffix, Office, PACKAGE_DIR } from './test-support/office.ts'
import { eventually, until } from './test-support/wait.ts'

const suffix = newSuffix()
const [pager, deployer, incidents, deploys] = ['pager', 'deployer', 'incidents', 'deploys'].map((name) => name + suffix)
const example = (name) => join(PACKAGE_DIR, 'examples', name, `${name}.ts`)

/** A stand-in for the deploy service, which lists the deploys that it is asked for. */
async function deployService() {
  const orders = []
  const http = createServer(async (request, response) => {
    const body = await json(request)
    if (request.url === '/deploy') orders.push({ ...body, key: request.headers['idempotency-key'] })
    const answer = request.url === '/plan' ? { version: '1.4.2', changes: 'Two fixes.' } : { ok: true, report: 'fine' }
    response.end(JSON.stringify(answer))
  }).listen(0, '127.0.0.1')
  await once(http, 'listening')
  return { orders, url: `http://127.0.0.1:${http.address().port}`, close: () => http.close().closeAllConnections() }
}

// These wait in real time, and the examples' own tests already run them on the stand-in.
describe.runIf(process.env.SWITCH_LIVE)('the examples', () => {
  let server, chat, office, service, ada, bob

  const postsOf = (agent, room) => chat.posts(room).filter(({ from }) => from === agent)
  const posted = (agent, room, pattern) => until(() => postsOf(agent, room).find(({ text }) => pattern.test(text)))

  beforeAll(async () => {
    server = await switchUnderTest()
    chat = await connectChat(server)
    service = await deployService()
    office = new Office(server, {})
    const paging = { room: incidents, responders: ['ada', 'bob'], escalateAfter: '10s' }
    const deploying = { approvers: ['not known yet'], deployUrl: service.url, verifyAfter: '3s' }
    office.manifest.agents = {
      [pager]: { plugin: example('on-call'), addressing: 'anyone', config: paging },
      [deployer]: { plugin: example('deploy-approval'), addressing: 'anyone', config: deploying },
    }
    office.manifest.rooms = {
      [incidents]: { bridge: chat.bridge, agents: [pager] },
      [deploys]: { bridge: chat.bridge, agents: [deployer] },
    }
    expect(await office.bootstrap()).toMatchObject({ failures: [], left: [] })
    ada = chat.person('ada')
    bob = chat.person('bob')
  })

  afterAll(async () => {
    service?.close()
    await office?.close().finally(() => chat.close())
    await server.close()
  })

  it('escalates an unanswered incident in its thread, and closes it after a restart', async () => {
    const [running] = await Promise.all([office.run(pager), bob.join(incidents)])
    await ada.say(incidents, `@${pager} page the site is down`)
    const { id: thread } = await posted(pager, incidents, /^Incident from ada: the site is down$/)
    await posted(pager, incidents, /^@bob No answer from ada/)
    await bob.say(incidents, 'ack', { thread })
    await posted(pager, incidents, /^bob has it/)
    await running.stop()
    await office.run(pager)
    await bob.say(incidents, 'resolved', { thread })
    await posted(pager, incidents, /^Resolved/)
    const inThread = postsOf(pager, incidents).filter((post) => post.thread === thread)
    expect(inThread.map(({ text }) => text).filter((text) => !text.includes('Nobody has taken'))).toEqual([
      '@ada Say `ack` here to take this.',
      '@bob No answer from ada. Say `ack` here to take this.',
      'bob has it. Say `resolved` here when it is over.',
      'Resolved by bob.',
    ])
  })

  it("deploys once on an approver's yes, which comes while the agent is down", async () => {
    await Promise.all([ada.say(deploys, 'I am Ada'), bob.join(deploys)])
    const history = () => office.client(deployer).history(office.roomId(deploys), { limit: 20 })
    const { sender } = await until(async () => (await history()).entries.find(({ text }) => text === 'I am Ada'))
    office.manifest.agents[deployer].config.approvers = [sender.id]
    await office.bootstrap()
    const running = await office.run(deployer)

    const request = await bob.say(deploys, `@${deployer} deploy prod latest`)
    await posted(deployer, deploys, /^Deploy 1\.4\.2 to prod\?/)
    await bob.say(deploys, 'yes')
    await running.stop()
    await ada.say(deploys, 'yes')
    await office.run(deployer)
    await eventually(() => postsOf(deployer, deploys).slice(-3)).toMatchObject([
      { text: expect.stringMatching(/^Deploy 1/) },
      { text: 'Deployed 1.4.2 to prod.', thread: request },
      { text: '1.4.2 to prod is healthy: fine', thread: undefined },
    ])
    expect(service.orders).toEqual([{ env: 'prod', version: '1.4.2', approvedBy: sender.id, key: expect.any(String) }])
  })
})
