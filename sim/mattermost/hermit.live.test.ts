import { writeFileSync } from 'node:fs'
import { expect, it, onTestFinished } from 'vitest'
import { bootstrap } from '../../rooms/bootstrap/index.ts'
import { loadProject, readFolder } from '../../rooms/project.ts'
import { KeeperGroup } from '../demo/group.ts'
import { BRISK } from '../demo/index.ts'
import { agentOf, manifestOf } from '../demo/manifest.ts'
import { switchUnderTest } from '../test-support/server.ts'
import { connectChat } from './test-support/chat.ts'
import { newSuffix, PACKAGE_DIR, secretsOf } from './test-support/office.ts'
import { eventually } from './test-support/wait.ts'

// Three keepers take long to start, and other suites already move Hermit on the stand-in.
it.runIf(process.env.SWITCH_LIVE)('lets a person talk to Hermit while it moves between three keepers', async () => {
  const server = await switchUnderTest()
  onTestFinished(server.close)
  const chat = await connectChat(server)
  onTestFinished(chat.close)
  const suffix = newSuffix()
  const den = `hermit-den${suffix}`
  const friend = { ...BRISK, arriveAfter: '0s', minStay: '0s', port: 0 }
  const hosts = { north: friend, east: friend, west: friend }
  const group = new KeeperGroup(PACKAGE_DIR, { server: server.url, suffix, hosts })
  onTestFinished(() => group.unregister().finally(() => group.close()))

  const manifest = JSON.parse(manifestOf(group.plan))
  manifest.rooms[den].bridge = chat.bridge
  writeFileSync(group.manifest, JSON.stringify(manifest))
  const project = await loadProject(readFolder(group.manifest, {}))
  expect(await bootstrap({ ...project, secrets: secretsOf(server) })).toMatchObject({ failures: [], left: [] })
  const ada = chat.person('ada')
  await Promise.all([ada.join(den), ...group.hosts.map((host) => group.start(host))])

  const saidInDen = (start) => chat.posts(den).filter(({ text }) => text.startsWith(start))
  const expected = []
  let thread
  for (const [stop, host] of group.hosts.entries()) {
    const from = agentOf(host, group.plan)
    await group.setPresence(host, 'awake')
    if (stop > 0) await group.setPresence(group.hosts[stop - 1], 'asleep')
    await eventually(() => saidInDen('Hello! I have moved in').at(-1)?.from).toBe(from)

    const asked = await ada.say(den, '@soul where are you now?', { thread })
    expected.push({ from, thread, text: expect.stringMatching(new RegExp(`staying with ${host}`, 'i')) })
    await eventually(() => saidInDen('I heard you, ada.')).toMatchObject(expected)
    thread ??= asked
  }
  for (const { output } of group.processes.values()) {
    expect(output.filter((line) => JSON.parse(line).level >= 40)).toEqual([])
  }
})
