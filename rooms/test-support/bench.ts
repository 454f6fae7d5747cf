import { text } from 'node:stream/consumers'
import { SwitchClient } from '../../framework/switch/client.ts'
import type { HttpRequest, Network } from '../../framework/switch/wire/network.ts'
import { VirtualClock } from '../../sim/clock.ts'
import { inProcessNetwork } from '../../sim/in-process.ts'
import { DIALECTS, type Dialect, NEWEST_DIALECT, StandIn } from '../../sim/server/index.ts'
import { Access } from '../bootstrap/access.ts'
import { bootstrap } from '../bootstrap/index.ts'
import { folderWith, projectIn, sampleFiles, writeFiles } from './site.ts'

type Release = Dialect | 'unreleased'

export const RELEASES: Release[] = [...DIALECTS, 'unreleased']

const READS = /^(get_|list_|load_|read_|connect_to_room)/

/** The operation or route of a request that changes the server, and nothing for any other. */
export function changeOf({ method, url, body }: HttpRequest): string | undefined {
  const { pathname } = new URL(url)
  const operation =
    pathname === '/mcp/' ? (JSON.parse(String(body)).params?.name ?? 'get_') : /\/ops\/(\w+)/.exec(pathname)?.[1]
  if (operation) return READS.test(operation) ? undefined : operation
  return method === 'GET' || pathname.endsWith('/login') ? undefined : `${method} ${pathname}`
}

async function* chunksOf(body: unknown) {
  yield JSON.stringify(body)
}

/** A sample project and an in-process stand-in, on a virtual clock. */
export function bench(release: Release = '0.19', files = sampleFiles('')) {
  const clock = new VirtualClock()
  const standIn = new StandIn(
    release === 'unreleased' ? { dialect: NEWEST_DIALECT, unreleased: true, clock } : { dialect: release, clock },
  )
  const link = inProcessNetwork(standIn)
  const dir = folderWith(files)
  const requests: HttpRequest[] = []
  const network: Network = {
    connect: link.connect,
    request(request) {
      requests.push(request)
      return link.request(request)
    },
  }
  const url = { SWITCH_URL: 'http://stand-in.test' }
  const token = { SWITCH_REGISTRATION_TOKEN: standIn.registrationToken }
  const { email, password } = standIn.gatewayLogin
  const login = { SWITCH_GATEWAY_EMAIL: email, SWITCH_GATEWAY_PASSWORD: password }
  const site = (env = {}) => projectIn(dir, { ...url, ...env })
  async function drive(env, act) {
    const project = await site(env)
    // Loading SQLite is real I/O, which the virtual clock does not wait for.
    const unlock = await project.home.lock()
    project.home.lock = async () => () => {}
    return clock.run(act(project)).finally(unlock)
  }
  return {
    standIn,
    clock,
    network,
    requests,
    token,
    login,
    site,
    otherHome: { SWITCH_AGENTS_HOME: `${dir}/other` },
    write: (changed) => writeFiles(dir, changed),
    edit: (from, to) =>
      writeFiles(dir, { 'switch.rooms.yaml': String(files['switch.rooms.yaml']).replaceAll(from, to) }),
    credentials: async (env = {}) => (await site(env)).home.credentials(),
    run: (env = {}, options = {}) => drive(env, (project) => bootstrap(project, { clock, network, ...options })),
    /** Runs one of the functions of keys.ts. */
    changeKey: (change, name, env = {}, options = {}) =>
      drive(env, (project) => change(project, name, { clock, network, ...options })),
    client: ({ id, apiKey }) =>
      new SwitchClient({ server: url.SWITCH_URL, key: apiKey, agentId: id, clock, network: link }),
    /** A network on which `answer` comes first. It gives `[status, body, headers]`, or nothing to let a request through. */
    intercepting: (answer): Network => ({
      connect: link.connect,
      async request(request) {
        const real = async () => JSON.parse(await text((await network.request(request)).body))
        const [status, body, headers = {}] = (await answer(request, real)) ?? []
        return status ? { status, headers, body: chunksOf(body) } : network.request(request)
      },
    }),
    /** What an admin sees of each room, by name. */
    async rooms() {
      const look = async (project) => {
        const { gateway } = await Access.open(project, { clock, network: link })
        const rooms = []
        for (const { id, name } of await gateway.rooms()) {
          rooms.push({ id, name, ...(await gateway.room(id)), documents: await gateway.documents(id, ['menu']) })
        }
        return rooms.sort((a, b) => a.name.localeCompare(b.name))
      }
      return clock.run(look(await site(login)))
    },
  }
}
