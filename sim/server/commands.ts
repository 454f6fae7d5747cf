import { admits, isMentioned, mentionedNames, refusalText } from './addressing.ts'
import { placedIn } from './connections.ts'
import { envelope } from './events.ts'
import type { Agent, Entry, Human, Room } from './model.ts'
import { roleIn } from './presence.ts'
import { append, notice } from './timeline.ts'
import { ADMIN, type World } from './world.ts'

/** The protocol revision from which a client is sent `session_command`. */
const RELAY_REVISION = 5

const CONTROLS = {
  reset: { type: 'session.reset', done: 'Resetting my session.', unsupported: "My session can't be reset." },
  compact: { type: 'session.compact', done: 'Compacting my session.', unsupported: "My session can't be compacted." },
  interrupt: { type: 'turn.interrupt', done: 'Interrupted my current turn.', unsupported: "I can't be interrupted." },
}

const isControl = (name: string): name is keyof typeof CONTROLS => Object.hasOwn(CONTROLS, name)

/** Hands a control to the session that is placed in the room, and says whether anyone was connected. Nothing is kept. */
function relay(world: World, room: Room, agent: Agent, { id, from, thread }: Entry, body: object): boolean {
  const frame = {
    contractVersion: 1,
    commandId: world.uuid(),
    sessionId: placedIn(agent, room),
    epoch: 'current',
    origin: {
      surface: room.bridge ? 'slack' : 'switch-web',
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

/** A person's `!word`: the bridge makes it a command, so no agent gets it as a message. */
export function runCommand(world: World, room: Room, from: Human, text: string, thread: string | null): Entry {
  const entry = append(world, room, 'command', { from, body: text, thread })
  const root = thread ?? entry.id
  const [, word = '', args = ''] = /^!(\S*)\s*(.*)$/s.exec(text.trim()) ?? []
  const command = word.replace(/-all-agents$/, '')
  if (!world.running) return entry
  if (!isControl(command)) {
    const help = '**Available commands:** `!help`, `!reset`, `!compact`, `!interrupt`'
    notice(world, room, ADMIN, word === 'help' ? help : `Unknown command: \`${word}\``, root)
    return entry
  }
  const target = `@${mentionedNames(args)[0] ?? ''}`
  for (const agent of room.members.keys()) {
    const named = isMentioned(world, room, agent, target)
    if (!named && command === word) continue
    if (!admits(agent, from, room)) {
      if (named) notice(world, room, agent, refusalText(agent, from), root)
      continue
    }
    if (placedIn(agent, room) !== undefined) {
      const sent = relay(world, room, agent, entry, {
        type: CONTROLS[command].type,
        turnId: command === 'interrupt' ? 'current' : undefined,
      })
      const unsent = `Could not send ${command}: the agent's controller is not connected to Switch.`
      notice(world, room, agent, sent ? CONTROLS[command].done : unsent, root)
      continue
    }
    const supported = agent.profile.command_capabilities[command] !== 'unsupported'
    notice(world, room, agent, CONTROLS[command][supported ? 'done' : 'unsupported'], root)
    if (!supported) continue
    const passed = command === 'interrupt' ? args : (roleIn(world, agent, room) ?? '')
    const payload = { command, args: passed, user_id: from.sender, user_name: from.name, thread_id: root }
    agent.feed.add(room, envelope(room, 'command', payload))
  }
  return entry
}
