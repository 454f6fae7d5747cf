import { GATEWAY_LOGIN } from '../../rooms/bootstrap/actors.ts'
import type { Names } from './scratch.ts'

/** All that a run makes and removes, for the person to agree to. */
export function describePlan(server: string, { caller, helper, room }: Names, hasLogin: boolean): string {
  const withLogin = `- with your gateway login, let anyone mention those two, and, where Console has a chat, join the room
  and send one of them a !reset;
- delete the room and both agents, also after a failure or Ctrl-C.`
  const withoutLogin = `- delete both agents and archive the room, also after a failure or Ctrl-C.

A gateway login adds three things: the room is deleted, a mention is tried where new agents answer only their owner,
and a control is sent where Console has a chat. For those, ${GATEWAY_LOGIN}.`
  return `On ${server}, this will:
- register two agents, ${caller} and ${helper};
- make a room for them, ${room}, that is in no chat app, and post about a dozen messages and a small file there;
- read the lists of agents, rooms and chat apps;
${hasLogin ? withLogin : withoutLogin}

Your own agents and rooms are not changed. Switch itself may keep the file, and a bot account for each agent in a
connected chat app such as Mattermost, where an admin can disable it.
`
}
