// An imitation of two routes of Console's chat, from Switch's gateway/chats.py and chats/service.py.
import { z } from 'zod'
import type { HttpResponse, Network } from '../../../framework/switch/wire/network.ts'
import type { StandIn } from '../../../sim/server/index.ts'
import { answer, textOf } from './wire.ts'

const Member = z.object({ userId: z.string() })
const Control = z.object({
  requestId: z.string(),
  agentId: z.string(),
  command: z.enum(['interrupt', 'reset', 'compact', 'retry']),
})

const refuse = (status: number, code: string): Promise<HttpResponse> =>
  answer(status, { detail: { code, message: code } })

/** Answers those routes for the stand-in's admin, who manages every room, and passes all else on. */
export function consoleChat(standIn: StandIn, network: Network): Network['request'] {
  const joined = new Set<string>()
  return async (request) => {
    const [, gateway, room = '', route] = /^(.*\/gateway)\/chats\/([^/]+)\/(members|controls)$/.exec(request.url) ?? []
    if (!route) return network.request(request)
    const get = async (path: string) =>
      JSON.parse(
        await textOf(await network.request({ ...request, method: 'GET', url: gateway + path, body: undefined })),
      )
    const [user, { agent_ids }] = [await get('/auth/me'), await get(`/rooms/${room}`)]
    if (!user.id) return answer(401, { detail: 'Not authenticated' })
    const { data, error } = (route === 'members' ? Member : Control).safeParse(JSON.parse(String(request.body)))
    if (!data) return answer(422, { detail: error.issues.map(({ path, message }) => ({ loc: path, msg: message })) })
    if (!agent_ids) return refuse(404, 'ROOM_NOT_FOUND')
    if ('userId' in data) {
      joined.add(`${room} ${data.userId}`)
      return answer(200, { members: [{ userId: data.userId, name: user.name, isOwner: true }] })
    }
    if (!joined.has(`${room} ${user.id}`)) return refuse(403, 'NOT_A_MEMBER')
    if (!agent_ids.includes(data.agentId)) return refuse(422, 'AGENT_NOT_IN_CHAT')
    const agent = await get(`/agents/${data.agentId}`)
    if (agent.addressing_policy && agent.owner_id !== user.id) return refuse(403, 'AGENT_NOT_ALLOWED')
    if (data.command === 'interrupt') return refuse(409, 'NOTHING_RUNNING_HERE')
    if (data.command === 'retry') return refuse(422, 'INVALID_CONTROL')
    const person = standIn.person(user.name, { id: `@switch-member-${user.id}:localhost` })
    return answer(202, { commandId: person.say(room, `!${data.command} @${agent.name}`) })
  }
}
