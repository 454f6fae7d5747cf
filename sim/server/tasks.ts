import { z } from 'zod'
import { admits } from './addressing.ts'
import { envelope } from './events.ts'
import type { Agent, Room, Task } from './model.ts'
import { statusOf } from './presence.ts'
import { append, notice } from './timeline.ts'
import { forbidden, Invalid, printedTime } from './wire.ts'
import type { SwitchWorld } from './world.ts'

/** Between checking that a task is pending and accepting it: two accepts within this time both succeed. */
const ACCEPT_MS = 5

export const Delegation = z.object({ performer_agent_id: z.string(), summary: z.string(), description: z.string() })

/** Sends a task's event to the party that did not cause it. */
function tell(world: SwitchWorld, task: Task, from: Agent, type: string, details?: object): void {
  const room = world.roomOf(from, task.room_id)
  const { id: task_id, requester_agent_id, performer_agent_id } = task
  const other = world.agentById(from.id === requester_agent_id ? performer_agent_id : requester_agent_id)
  append(world, room, 'hidden', { from, body: '' })
  if (other === from) return
  other.feed.add(room, envelope(room, type, { task_id, requester_agent_id, performer_agent_id, ...details }))
}

export function delegateTask(
  world: SwitchWorld,
  room: Room,
  requester: Agent,
  { performer_agent_id, summary, description }: z.infer<typeof Delegation>,
): { task: Task; target_status: string } {
  const performer = world.agentById(performer_agent_id, 'Performer agent')
  world.roomOf(performer, room.id)
  if (!admits(performer, requester, room)) {
    throw forbidden(`Agent ${requester.id} is not permitted to address ${performer.name} in this room.`)
  }
  const task: Task = {
    id: world.uuid(),
    room_id: room.id,
    requester_agent_id: requester.id,
    performer_agent_id,
    summary,
    description,
    status: 'pending',
    updates: [],
    outcome: null,
    created_at: printedTime(world.clock.now()),
    accepted_at: null,
    finalised_at: null,
  }
  world.tasks.set(task.id, task)
  tell(world, task, requester, 'task_delegate', { summary, description })
  notice(world, room, performer, 'Working on it.')
  return { task, target_status: statusOf(world, performer, room) }
}

type Party = 'requester' | 'performer'

export function taskFor(world: SwitchWorld, agent: Agent, id: string, verb: string, ...parties: Party[]): Task {
  const task = world.tasks.get(id)
  if (!task) throw new Invalid(`Task not found: ${id}`)
  if (parties.some((party) => task[`${party}_agent_id`] === agent.id)) return task
  throw forbidden(`Only the ${parties.join(' or ')} can ${verb} the task`)
}

export async function acceptTask(world: SwitchWorld, agent: Agent, id: string): Promise<Task> {
  const task = taskFor(world, agent, id, 'accept', 'performer')
  if (task.status !== 'pending') throw new Invalid(`Task not in pending state: ${task.status}`)
  await world.wait(ACCEPT_MS)
  tell(world, task, agent, 'task_accept')
  return Object.assign(task, { status: 'ongoing', accepted_at: printedTime(world.clock.now()) })
}

/** Switch passes an update on but does not keep it. */
export function updateTask(world: SwitchWorld, agent: Agent, id: string, update: string): Task {
  const task = taskFor(world, agent, id, 'update', 'performer')
  tell(world, task, agent, 'task_update', { update })
  return task
}

export function finaliseTask(world: SwitchWorld, agent: Agent, id: string, outcome: string): Task {
  const task = taskFor(world, agent, id, 'finalise', 'performer')
  tell(world, task, agent, 'task_finalise', { outcome })
  notice(world, world.room(task.room_id), agent, outcome)
  return Object.assign(task, { status: 'finalised', outcome, finalised_at: printedTime(world.clock.now()) })
}

export function cancelTask(world: SwitchWorld, agent: Agent, id: string, reason: string): Task {
  const task = taskFor(world, agent, id, 'cancel', 'requester')
  tell(world, task, agent, 'task_cancel', { reason })
  return Object.assign(task, { status: 'cancelled', outcome: reason })
}

export function listTasks(world: SwitchWorld, agent: Agent, filter: Record<string, string | null | undefined>): Task[] {
  const { room_id, role, status } = filter
  return [...world.tasks.values()].filter((task) => {
    const delegated = role !== 'assigned' && task.requester_agent_id === agent.id
    const assigned = role !== 'delegated' && task.performer_agent_id === agent.id
    return (delegated || assigned) && (!room_id || task.room_id === room_id) && (!status || task.status === status)
  })
}
