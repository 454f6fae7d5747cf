import { z } from 'zod'
import type { User } from '../model.ts'
import { forbidden, json, printedTime, Refusal, type Reply } from '../wire.ts'
import type { SwitchWorld, Workspace } from '../world.ts'
import { type Call, onlyWith, type Route, route } from './route.ts'

const LOGIN_SECONDS = 86_400

const text = z.string()
const Login = z.object({ email: text, password: text })
const NewUser = Login.extend({ name: text, role: text.default('user') })

function userView({ id, name, email, role, createdAt }: User): object {
  return { id, name, email, role, created_at: printedTime(createdAt) }
}

function gatewayVersion({ traits }: SwitchWorld): object | undefined {
  if (!traits.connections) return undefined
  return { version: traits.version, contracts: { 'gateway-api': { speaks: 1, accepts: 1 } } }
}

const membership = ({ id, name }: Workspace): object => ({ id, slug: name.toLowerCase(), name, role: 'admin' })

/** A session starts in the workspace that its user chose last, or in the only one. */
function startSession(server: SwitchWorld, user: User, body: object): Reply {
  const token = server.hex()
  const workspace = user.lastWorkspace ?? (server.workspaces.length === 1 ? server.workspaces[0] : undefined)
  server.logins.set(token, { user, workspace, expiresAt: server.clock.now() + LOGIN_SECONDS * 1000 })
  const cookie = `switch_auth=${token}; HttpOnly; Max-Age=${LOGIN_SECONDS}; Path=/; SameSite=lax`
  return json(body, 200, { 'set-cookie': cookie })
}

function login(call: Call): Reply {
  const { server } = call
  const { email, password } = call.body(Login)
  const user = server.users.get(email)
  if (!user || user.password !== password) throw new Refusal(401, 'Invalid email or password')
  return startSession(server, user, { ...userView(user), server: gatewayVersion(server) })
}

function switchWorkspace(call: Call): Reply {
  const { server, user } = call
  const workspace = server.workspaces.find(({ id }) => id === call.param('workspace'))
  if (!workspace) throw forbidden('You are not a member of that workspace')
  user.lastWorkspace = workspace
  return startSession(server, user, { ...userView(user), server: gatewayVersion(server) })
}

function addUser(call: Call): Reply {
  if (call.user.role !== 'admin') throw forbidden('Admin access required')
  const details = call.body(NewUser)
  if (call.server.users.has(details.email)) throw new Refusal(409, 'Email already registered')
  return json(userView(call.server.addUser(details)))
}

export function checkWorkspace({ server, login, path }: Call): void {
  if (login?.workspace || path.startsWith('/gateway/tenants')) return
  throw new Refusal(409, { error: 'tenant_selection_required', tenants: server.workspaces.map(membership) })
}

/** A change that names where it comes from must come from Switch. One that names nothing passes, unless a browser's. */
export function checkOrigin({ server, request: { method, headers, url } }: Call): void {
  if (!server.traits.guardedGateway || method === 'GET') return
  const claimed = headers.origin ?? headers.referer
  if (claimed === undefined && headers['sec-fetch-site'] === undefined) return
  const from = claimed && URL.canParse(claimed) ? new URL(claimed) : undefined
  const ownHost = headers.host ?? (URL.canParse(url) ? new URL(url).host : '')
  if (from && (server.publicOrigin ? from.origin === server.publicOrigin : from.host === ownHost)) return
  throw forbidden("This request didn't come from Switch.")
}

export const gatewaySessionRoutes: Route[] = [
  route('POST /gateway/auth/login', login),
  route('GET /gateway/auth/me', ({ server, user }) => json({ ...userView(user), server: gatewayVersion(server) })),
  ...onlyWith(
    'connections',
    route('GET /gateway/version', ({ server }) => json(gatewayVersion(server))),
  ),
  ...onlyWith('userRoutes', route('POST /gateway/users', addUser)),
  ...onlyWith(
    'workspaces',
    route('GET /gateway/tenants', ({ server }) => json(server.workspaces.map(membership))),
    route('POST /gateway/tenants/:workspace/switch', switchWorkspace),
  ),
]
