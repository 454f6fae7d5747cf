import { admits, isMentioned, mentionedNames, refusalText } from './addressing.ts'
import { CHAT_APP } from './chat-app.ts'
import { placedIn } from './connections.ts'
import { envelope } from './events.ts'
import type { Agent, Entry, Human, Room, Speaker } from './model.ts'
import { roleIn } from './presence.ts'
import { append, notice } from './timeline.ts'
import { ADMIN, type SwitchWorld } from './world.ts'

/** The protocol revision from which a client is sent `session_command`. */
const RELAY_REVISION = 5

const CONTROLS = {
  reset: { type: 'session.reset', done: 'Resetting my session.', unsupported: "My session can't be reset." },
  compact: { type: 'session.compact', done: 'Compacting my session.', unsupported: "My session can't be compacted." },
  interrupt: { type: 'turn.interrupt', done: 'Interrupted my current turn.', unsupported: "I can't be interrupted." },
  retry: { type: 'message.retry', done: 'Trying that message again.', unsupported: "I can't try a message again." },
}
type Control = keyof typeof CONTROLS

function isControl({ traits }: SwitchWorld, name: string): name is Control {
  return Object.hasOwn(CONTROLS, name) && (name !== 'retry' || traits.retry)
}

/** Hands a control to the session that is placed in the room, and says whether anyone was connected. Nothing is kept. */
function relay(world: SwitchWorld, room: Room, agent: Agent, { id, from, thread }: Entry, body: object): boolean {
  const frame = {
    contractVersion: 1,
    commandId: world.uuid(),
    sessionId: placedIn(agent, room),
    epoch: 'current',
    origin: {
      surface: room.bridge ? CHAT_APP : 'switch-web',
      actorId: from.sender,
      roomId: room.id,
      threadId: thread ?? id,
      messageId: id,
    },
    body,
    requesterName: from.name,
  }
  const takers = [...agent.connections.values()].filter(
    ({ scope, speaks = 0, outlet }) => scope === 'all' && speaks >= RELAY_REVISION && outlet,
  )
  for (const { outlet } of takers) outlet?.frame('session_command', frame)
  return takers.length > 0
}

function retryRefusal(room: Room, agent: Agent, from: Human, id: string | undefined): string | undefined {
  if (id === undefined) return 'the command names no message to run again.'
  const message = room.entries.get(id)
  if (!message) return 'that message is not in this room.'
  if (message.from !== from && from.user !== room.owner && from.user?.role !== 'admin') {
    return 'only whoever sent that message, or someone who manages the room, can retry it.'
  }
  return message.failedFor?.has(agent) ? undefined : `${agent.name} has no failed or interrupted turn for that message.`
}

/** Gives one agent a control, and returns what Switch answers in its name. */
function control(world: SwitchWorld, room: Room, agent: Agent, entry: Entry, command: Control, args: string): string {
  const { type, done, unsupported } = CONTROLS[command]
  const from = entry.from as Human
  if (placedIn(agent, room) !== undefined) {
    const messageId = command === 'retry' ? args.split(/\s+/)[1] : undefined
    const refusal = command === 'retry' && retryRefusal(room, agent, from, messageId)
    if (refusal) return `Could not retry: ${refusal}`
    const body = { type, turnId: command === 'interrupt' ? 'current' : undefined, messageId }
    if (relay(world, room, agent, entry, body)) return done
    return `Could not send ${command}: the agent's controller is not connected to Switch.`
  }
  if (command === 'retry' || agent.profile.command_capabilities[command] === 'unsupported') return unsupported
  const passed = command === 'interrupt' ? args : (roleIn(world, agent, room) ?? '')
  const thread_id = entry.thread ?? entry.id
  const payload = { command, args: passed, user_id: from.sender, user_name: from.name, thread_id }
  agent.feed.add(room, envelope(room, 'command', payload))
  return done
}

/** What `admin` says of a control that names nobody in the room. */
function targetFault(room: Room, command: string, target: string | undefined): string | undefined {
  if (target === undefined) return `\`!${command}\` needs a target — e.g. \`!${command} @agent-name\`.`
  const names = [...[...room.members].flatMap(([{ name }, { alias }]) => [name, alias]), ...room.roles.keys()]
  if (names.some((name) => name?.toLowerCase() === target)) return undefined
  return `\`@${target}\` is not an agent or role in this room.`
}

/** A person's `!word`: the bridge makes it a command, so no agent gets it as a message. */
export function runCommand(world: SwitchWorld, room: Room, from: Human, text: string, thread: string | null): Entry {
  const entry = append(world, room, 'command', { from, body: text, thread })
  const answer = (speaker: Speaker, body: string): void => notice(world, room, speaker, body, thread ?? entry.id)
  const [, word = '', args = ''] = /^!(\S*)\s*(.*)$/s.exec(text.trim()) ?? []
  const command = word.replace(/(?<!^retry)-all-agents$/, '')
  if (!world.running) return entry
  if (!isControl(world, command)) {
    const help = '**Available commands:** `!help`, `!reset`, `!compact`, `!interrupt`'
    answer(ADMIN, word === 'help' ? help : `Unknown command: \`${word}\``)
    return entry
  }
  const [target] = mentionedNames(args)
  const fault = command === word && targetFault(room, command, target)
  if (fault) answer(ADMIN, fault)
  for (const agent of room.members.keys()) {
    const named = isMentioned(world, room, agent, `@${target ?? ''}`)
    if (!named && command === word) continue
    if (admits(agent, from, room)) answer(agent, control(world, room, agent, entry, command, args))
    else if (named) answer(agent, refusalText(agent, from))
  }
  return entry
}
