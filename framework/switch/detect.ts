import { z } from 'zod'
import type { Http } from './wire/http.ts'
import { notSwitch, parseJson, SwitchError } from './wire/refusals.ts'
import { optional } from './wire/shape.ts'

export type Transport = 'poll' | 'sse' | 'websocket'

export interface ServerInfo {
  /** Unknown before 0.12.4, and behind a proxy that does not route `/version`. */
  version: string | undefined
  /** The revisions of the agent protocol that the server handles. */
  protocol: { accepts: number; speaks: number } | undefined
  /** What to try, best first. */
  transports: Transport[]
  /** Whether operations have the `/ops` door, and not only MCP. */
  hasOps: boolean
}

export const WEBSOCKET_REVISION = 8

/** A server with sockets keeps its messages in PostgreSQL, and has none of a Matrix homeserver's limits. */
export function mayHaveHomeserver({ protocol }: ServerInfo): boolean {
  return (protocol?.speaks ?? 0) < WEBSOCKET_REVISION
}

const release = z.object({ version: optional(z.string(), "the server's version") }).catch({ version: undefined })
const revisions = z.object({
  contracts: z.object({ 'agent-protocol': z.object({ speaks: z.number(), accepts: z.number() }) }),
})

/** Tells the generations of Switch apart without consuming an event. */
export async function detect(http: Http, agentId: string, signal?: AbortSignal): Promise<ServerInfo> {
  const answer = await http.request('GET', '/version', { signal }).catch(absent('not_found', 'not_switch'))
  const declared = answer && parseJson(answer.bytes.toString())
  const tolerate = <T>(schema: z.ZodType<T>, lost: string): T | undefined =>
    declared === undefined ? undefined : http.answers.tolerate('GET /version', schema, declared, lost)
  const version = tolerate(release, "the server's version")?.version
  http.answers.version = version
  const protocol = tolerate(revisions, 'knowing which transport to try first')?.contracts['agent-protocol']
  if (protocol) {
    const transports: Transport[] = []
    if (protocol.speaks >= WEBSOCKET_REVISION) transports.push('websocket')
    if (protocol.accepts < WEBSOCKET_REVISION) transports.push('sse')
    return { version, protocol, transports, hasOps: true }
  }
  const ops = await http.json('GET', `/agents/${agentId}/ops`, z.unknown(), { signal }).catch(absent('not_found'))
  const hasOps = ops !== undefined
  // A proxy's bare success must not pass for a list, or an old server would be asked at a door that it lacks.
  const isList = Object.values(Object(ops)).some((value) => typeof value === 'object')
  if (hasOps && !isList) throw notSwitch('the request for the list of operations')
  return { version, protocol, transports: hasOps ? ['websocket', 'sse', 'poll'] : ['poll'], hasOps }
}

function absent(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof SwitchError && codes.includes(error.code)) return undefined
    throw error
  }
}
