import { z } from 'zod'
import { inviteByName } from '../operations/rooms.ts'
import { createRoom, explained, RoomSpec } from '../rooms.ts'
import * as tasks from '../tasks.ts'
import { bridgeList, createdRoom } from '../views.ts'
import { json, ok } from '../wire.ts'
import { onlyWith, type Route, route } from './route.ts'

const text = z.string()
const Delegation = tasks.Delegation.extend({ room_id: text })
const TaskId = z.object({ task_id: text })
const Invitation = z.object({ agent_name: text })
/** This route drops roles and the other newer fields without a word. */
const PlainRoom = RoomSpec.omit({
  roles: true,
  aliases: true,
  join_event_listeners: true,
  read_visibility: true,
  write_visibility: true,
})

function brief({ id, name, description }: { id: string; name: string; description: string }): object {
  return { id, name, description }
}

function taskStep(verb: string, field: 'update' | 'outcome' | 'reason', step: typeof tasks.updateTask): Route {
  const schema = z.object({ task_id: text, [field]: text })
  return route(`POST /agents/:agent/tasks/${verb}`, (call) => {
    const { world, self } = call
    const body = call.body(schema)
    return json(step(world, self, body.task_id as string, body[field] as string))
  })
}

const taskRoutes = onlyWith(
  'tasks',
  route('POST /agents/:agent/tasks/delegate', (call) => {
    const { world, self } = call
    const body = call.body(Delegation)
    return json(tasks.delegateTask(world, world.roomOf(self, body.room_id), self, body))
  }),
  route('POST /agents/:agent/tasks/accept', async (call) =>
    json(await tasks.acceptTask(call.world, call.self, call.body(TaskId).task_id)),
  ),
  taskStep('update', 'update', tasks.updateTask),
  taskStep('finalise', 'outcome', tasks.finaliseTask),
  taskStep('cancel', 'reason', tasks.cancelTask),
  route('GET /agents/:agent/tasks', ({ world, self, query }) => json({ tasks: tasks.listTasks(world, self, query) })),
  route('GET /agents/:agent/tasks/:task', (call) =>
    json(tasks.taskFor(call.world, call.self, call.param('task'), 'view', 'requester', 'performer')),
  ),
)

const moderationRoutes = onlyWith(
  'moderationRoutes',
  route(
    'POST /agents/:agent/moderation/rooms',
    (call) => {
      const { world, self } = call
      const spec = RoomSpec.parse(call.body(PlainRoom))
      return json(
        createdRoom(
          world,
          explained('Failed to create room', () => createRoom(world, self.owner, spec)),
        ),
      )
    },
    422,
  ),
  route(
    'POST /agents/:agent/moderation/rooms/:room/invite',
    (call) => {
      inviteByName(call.world, call.self, call.param('room'), call.body(Invitation).agent_name)
      return ok()
    },
    422,
  ),
  route('GET /agents/:agent/moderation/rooms', ({ world, self: _checked }) =>
    json({ rooms: [...world.rooms.values()].filter((room) => room.archivedAt === null).map(brief) }),
  ),
  route('GET /agents/:agent/moderation/rooms/:room', (call) => {
    const room = call.world.roomOf(call.self, call.param('room'))
    const agent_names = [...room.members.keys()].map((agent) => agent.name)
    return json({ ...brief(room), channel_type: room.channelType, admin_mode: room.adminMode, agent_names })
  }),
  route('GET /agents/:agent/moderation/agents', ({ world, self: _checked }) =>
    json({ agents: [...world.agents.values()].map(brief) }),
  ),
  route('GET /agents/:agent/moderation/bridges', ({ world, self: _checked }) => json({ bridges: bridgeList(world) })),
)

/** What the newest release no longer has. */
export const retiredRoutes: Route[] = [...taskRoutes, ...moderationRoutes]
