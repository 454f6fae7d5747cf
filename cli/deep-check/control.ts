// Only a person can send a control: what an agent posts is never a command.
import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { isPerson } from '../../framework/switch/messages/senders.ts'
import { SwitchError } from '../../framework/switch/wire/refusals.ts'
import { GATEWAY_LOGIN } from '../../rooms/bootstrap/actors.ts'
import type { Gateway } from '../../rooms/bootstrap/gateway.ts'
import { fail, type Outcome, ok, skip } from './outcome.ts'
import type { Play } from './play.ts'
import { Overdue, type Turn } from './turn.ts'

// Console refuses an interrupt unless the agent has reported a running turn.
const COMMAND = 'reset'
const TIME_TO_TYPE = 180_000

export async function playControl(play: Play, turn: Turn): Promise<Outcome> {
  const { gateway, isOpened } = play.scratch
  if (gateway && isOpened && (await turn.wait("Console's chat", sendFromConsole(play, gateway))))
    return arrival(play, turn, "sent through Console's chat")
  const why = !gateway
    ? `only a person can send one. If this server's Console has a chat, ${GATEWAY_LOGIN} to send it there.`
    : isOpened
      ? 'only a person can send one, and the gateway of this server has no route for that.'
      : 'only a person can send one, and this login may not address the agent.'
  return typeInChatApp(play, turn, why)
}

/** As the person who logged in. Says whether the server has the routes. */
async function sendFromConsole({ room, helper }: Play, gateway: Gateway): Promise<boolean> {
  try {
    await gateway.call('POST', `/chats/${room}/members`, z.unknown(), { userId: gateway.session.userId })
    const control = { requestId: randomUUID(), agentId: helper.scratch.id, command: COMMAND }
    await gateway.call('POST', `/chats/${room}/controls`, z.unknown(), control)
    return true
  } catch (error) {
    // The chat's own refusals have a code, and an unknown route has none.
    if (error instanceof SwitchError && [404, 405].includes(error.status ?? 0) && !error.serverCode) return false
    throw error
  }
}

async function typeInChatApp(play: Play, turn: Turn, why: string): Promise<Outcome> {
  const { scratch, helper, caller, person } = play
  const { door } = helper.scratch
  const bridges = await turn.wait('the list of chat apps', door.bridges())
  if (bridges.length === 0) return skip(`${why} No chat app is connected.`)
  const usable = bridges.filter(({ isActive, makesChannels }) => isActive && makesChannels)
  const bridge = usable.find(({ isDefault }) => isDefault) ?? usable[0]
  if (!bridge) return skip(`${why} Switch cannot make a channel in any of its chat apps.`)
  if (!(await turn.wait("the agent's policy", door.client.isOpenToAnyone())))
    return skip(`${why} Typing it in your chat app needs a gateway login that can open the agent to you.`)
  if (!person) return skip(`${why} Run this on a terminal, without --yes, to type it in your chat app.`)
  const { chatRoom } = scratch.names
  const offer = `A control has to be typed by a person. That takes a second scratch room, with a public channel ${chatRoom}
in ${bridge.name}. The room is removed like the first, but the channel stays until you archive it. Make it?`
  if (!(await person.agrees(offer))) return skip('you chose not to type it in your chat app.')
  await scratch.makeRoom(chatRoom, caller.scratch, bridge)
  person.tell(`Within ${TIME_TO_TYPE / 60_000} minutes, join ${chatRoom} and send:  !${COMMAND} @${helper.name}`)
  return arrival(play, turn, 'typed in your chat app', TIME_TO_TYPE).catch((error) => {
    if (!(error instanceof Overdue)) throw error
    return fail(`${error.message} If you did not send it, this says nothing about the server.`)
  })
}

async function arrival({ helper }: Play, turn: Turn, how: string, patience?: number): Promise<Outcome> {
  const find = () => helper.controls.find(({ command }) => command === COMMAND)
  const { sender } = await turn.until(`!${COMMAND} to reach ${helper.name}`, find, patience)
  if (!isPerson(sender)) return fail(`!${COMMAND} arrived, but not as a person's.`)
  return ok(`!${COMMAND}, ${how}, reached the agent's handler.`)
}
