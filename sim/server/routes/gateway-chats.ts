import { z } from 'zod'
import { admits, refusalText } from '../addressing.ts'
import { consoleMember } from '../chat-app.ts'
import { runCommand } from '../commands.ts'
import type { Agent, Human, Room, User } from '../model.ts'
import { admitPerson } from '../timeline.ts'
import { json, Refusal, type Reply } from '../wire.ts'
import { type Call, onlyWith, type Route, route } from './route.ts'

// Two routes of Switch Console's chat. Unlike the rest of the gateway, they use camel case and give each refusal a code.

const NewMember = z.object({ userId: z.string() })
const Control = z.object({
  requestId: z.string(),
  agentId: z.string(),
  command: z.enum(['interrupt', 'reset', 'compact', 'retry']),
  messageId: z.string().nullish(),
})

const refuse = (status: number, code: string, message: string): Refusal => new Refusal(status, { code, message })
const manages = (user: User | undefined, room: Room): boolean => user?.role === 'admin' || user === room.owner
const consolePeople = (room: Room): Human[] => [...room.people].filter((person) => person.inConsole)

function chat(call: Call): Room {
  const room = call.world.rooms.get(call.param('room'))
  if (!room) throw refuse(404, 'ROOM_NOT_FOUND', 'There is no such chat.')
  return room
}

function addMember(call: Call): Reply {
  const { server, world, user } = call
  const { userId } = call.body(NewMember)
  const room = chat(call)
  if (!manages(user, room)) throw refuse(403, 'NOT_A_MANAGER', 'You do not manage this chat.')
  const added = [...server.users.values(), ...world.users.values()].find(({ id }) => id === userId)
  if (!added) throw refuse(422, 'NOT_A_TENANT_MEMBER', 'This workspace has no such person.')
  if (added.isServiceAccount) throw refuse(422, 'NOT_A_PERSON', 'A service account cannot chat.')
  admitPerson(world, room, consoleMember(world, added))
  const members = consolePeople(room).map(({ name, user }) => ({
    userId: user?.id,
    name,
    isOwner: user === room.owner,
  }))
  return json({ members: members.sort((a, b) => a.name.localeCompare(b.name)) })
}

function checkRetry(room: Room, agent: Agent, from: Human, id: string): void {
  const message = room.entries.get(id)
  if (!message) throw refuse(404, 'MESSAGE_NOT_FOUND', 'This chat has no such message.')
  if (message.from !== from && !manages(from.user, room))
    throw refuse(403, 'NOT_YOUR_MESSAGE', 'Somebody else sent it.')
  if (!message.failedFor?.has(agent)) throw refuse(409, 'NOTHING_TO_RETRY', 'No turn failed for that message.')
}

function sendControl(call: Call): Reply {
  const { world, user } = call
  const { requestId, agentId, command, messageId } = call.body(Control)
  if ((command === 'retry') !== (typeof messageId === 'string')) {
    throw refuse(422, 'INVALID_CONTROL', 'messageId goes with a retry, and with nothing else.')
  }
  const room = chat(call)
  const from = consolePeople(room).find((person) => person.user === user)
  if (!from) throw refuse(403, 'NOT_A_MEMBER', 'You are not in this chat.')

  const request = JSON.stringify([room.id, agentId, command, messageId])
  const earlier = from.controls?.get(requestId)
  if (earlier?.request === request) return json({ commandId: earlier.commandId }, 202)
  if (earlier) throw refuse(409, 'REQUEST_REUSED', 'Another request had that id.')

  const agent = [...room.members.keys()].find(({ id }) => id === agentId)
  if (!agent) throw refuse(422, 'AGENT_NOT_IN_CHAT', 'This chat has no such agent.')
  if (!admits(agent, from, room)) throw refuse(403, 'AGENT_NOT_ALLOWED', refusalText(agent, from))
  if (typeof messageId === 'string') checkRetry(room, agent, from, messageId)
  // Switch knows of a running turn only from activity cards, which the stand-in does not have.
  if (command === 'interrupt') throw refuse(409, 'NOTHING_RUNNING_HERE', 'The agent has no turn running here.')
  const commandId = runCommand(world, room, from, `!${command} @${agent.name} ${messageId ?? ''}`.trim(), null).id
  from.controls ??= new Map()
  from.controls.set(requestId, { request, commandId })
  return json({ commandId }, 202)
}

export const gatewayChatRoutes: Route[] = onlyWith(
  'consoleChats',
  route('POST /gateway/chats/:room/members', addMember),
  route('POST /gateway/chats/:room/controls', sendControl),
)
