import { crashed, Invalid, json, plain, Refusal, type Reply, Uncaught } from '../wire.ts'
import { agentRoutes } from './agent.ts'
import { cardRoutes } from './cards.ts'
import { eventRoutes } from './events.ts'
import { gatewayRoutes } from './gateway.ts'
import { gatewayChatRoutes } from './gateway-chats.ts'
import { gatewayDocumentRoutes } from './gateway-documents.ts'
import { gatewayRoomRoutes } from './gateway-rooms.ts'
import { checkOrigin, checkWorkspace, gatewaySessionRoutes } from './gateway-session.ts'
import { mcpRoutes } from './mcp.ts'
import { retiredRoutes } from './retired.ts'
import type { Call, Route } from './route.ts'

const ROUTES = [
  ...mcpRoutes,
  ...eventRoutes,
  ...agentRoutes,
  ...cardRoutes,
  ...retiredRoutes,
  ...gatewaySessionRoutes,
  ...gatewayRoutes,
  ...gatewayRoomRoutes,
  ...gatewayDocumentRoutes,
  ...gatewayChatRoutes,
]

/** The bearer check comes before routing, and answers in plain text. */
function checkBearer({ path, bearer, key }: Call): Reply | undefined {
  if (path === '/health' || path.startsWith('/gateway/')) return undefined
  if (bearer === undefined) return plain(401, 'Missing or invalid Authorization header')
  return !key || (!key.agent && path.startsWith('/mcp')) ? plain(401, 'Invalid credentials') : undefined
}

/** Reading `user` or `agent` refuses a caller who is not one. */
function identify(call: Call): unknown {
  if (['/health', '/agents', '/gateway/auth/login'].includes(call.path)) return undefined
  return call.path.startsWith('/gateway/') ? call.user : call.agent
}

function findRoute(call: Call): Route | 404 | 405 {
  let pathIsKnown = false
  for (const route of ROUTES) {
    if (route.needs && !call.world.traits[route.needs]) continue
    const match = route.pattern.exec(call.path)
    if (!match) continue
    pathIsKnown = true
    if (route.method !== call.request.method) continue
    call.params = match.groups ?? {}
    return route
  }
  return pathIsKnown ? 405 : 404
}

export async function respond(call: Call): Promise<Reply> {
  const unauthorised = checkBearer(call)
  if (unauthorised) return unauthorised
  const route = findRoute(call)
  if (typeof route === 'number') return json({ detail: route === 404 ? 'Not Found' : 'Method Not Allowed' }, route)
  try {
    if (call.path.startsWith('/gateway/')) checkOrigin(call)
    if (identify(call) && call.path.startsWith('/gateway/')) checkWorkspace(call)
    return await route.handle(call)
  } catch (error) {
    if (error instanceof Invalid) return json({ detail: error.message }, route.invalid)
    if (error instanceof Uncaught) return crashed()
    if (!(error instanceof Refusal)) throw error
    const { detail, status } = error
    const isTerse = call.world.traits.tidyErrors && Array.isArray(detail)
    return json({ detail: isTerse ? detail.map(({ type, loc, msg }) => ({ type, loc, msg })) : detail }, status)
  }
}
