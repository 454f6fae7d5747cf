import { z } from 'zod'
import { admits, isMentioned } from '../addressing.ts'
import { chatPeople } from '../chat-app.ts'
import { claim, claimOnly, evictionWarning, type Released, release } from '../connections.ts'
import type { Traits } from '../dialect.ts'
import * as documents from '../documents.ts'
import { readContext } from '../history.ts'
import type { Room } from '../model.ts'
import { post } from '../posting.ts'
import { statusOf } from '../presence.ts'
import { participants, resources, rolePreviews } from '../views.ts'
import { Invalid } from '../wire.ts'
import { type Caller, connectedRoom, type Operations, operation, optionalText, text } from './operation.ts'
import { linkedRooms } from './resources.ts'

const names = z.array(text).nullish()

function bind({ world, agent, session, placement }: Caller, room: Room): Released | undefined {
  if (!session) throw new Invalid('MCP session has no session id; cannot connect to room')
  const connection = agent.connections.get(session)
  if (!connection) {
    for (const [other, bound] of agent.bindings) if (bound === session) agent.bindings.delete(other)
    // One session for each room: this unbinds whichever was there.
    agent.bindings.set(room, session)
    agent.lastSeen.set(room, world.clock.now())
    return undefined
  }
  if (placement === undefined) {
    return (connection.scope === 'single' || world.traits.socket ? claimOnly : claim)(connection, room)
  }
  for (const left of [connection.placements.get(placement), room]) if (left) release(connection, left)
  connection.placements.set(placement, room)
  return claim(connection, room)
}

function connect(caller: Caller, roomId: string): object {
  const { world, agent } = caller
  const room = world.room(roomId)
  if (!room.members.has(agent)) throw new Invalid('Agent is not a member of this room')
  const view = {
    agent_id: agent.id,
    room_id: room.id,
    name: room.name,
    description: room.description,
    participants: participants(world, room),
    instructions: room.instructions ? `## Room-specific instructions\n\n${room.instructions}` : '',
    ...resources(world, room),
    linked_rooms: linkedRooms(caller, room),
    roles: rolePreviews(world, room, agent),
  }
  const released = bind(caller, room)
  return { ...view, warning: world.traits.connections ? evictionWarning(released) : undefined }
}

function checkTargets(room: Room, targets: string[], roles: string[]): void {
  const present = [...room.members.keys(), ...chatPeople(room)].map(({ name }) => name).sort()
  const aliases = [...room.members.values()].map(({ alias }) => alias)
  const absent = targets.filter((name) => !present.includes(name) && !aliases.includes(name))
  if (absent.length > 0) {
    throw new Invalid(`Targets not in room: ${absent.join(', ')}. Room participants: ${present.join(', ')}`)
  }
  const undefinedRoles = roles.filter((name) => !room.roles.has(name))
  if (undefinedRoles.length > 0) throw new Invalid(`Roles not defined in room: ${undefinedRoles.join(', ')}.`)
}

const sendTargeted = operation(
  { body: text, target_names: names, target_roles: names, thread_id: optionalText },
  async (caller, { body, target_names, target_roles, thread_id: thread }) => {
    const { world, agent } = caller
    const room = connectedRoom(caller)
    const [given, roles] = [target_names ?? [], target_roles ?? []]
    if (given.length + roles.length === 0) throw new Invalid('at least one of target_names / target_roles is required')
    const targets = given.filter((name) => !world.traits.reservedMentions || !/^@*everyone$/i.test(name))
    const pagesRoom = targets.length < given.length
    if (pagesRoom && typeof thread === 'string') throw new Invalid('A room-wide mention cannot go in a thread')
    checkTargets(room, targets, roles)
    const tags = [...(pagesRoom ? ['everyone'] : []), ...targets, ...roles].map((name) => `@${name}`).join(' ')
    const statuses = [...room.members.keys()]
      .filter((target) => isMentioned(world, room, target, tags))
      .map((target) => [target.name, admits(target, agent, room) ? statusOf(world, target, room) : 'not_permitted'])
    if (pagesRoom) statuses.push(['everyone', room.bridge ? 'sent' : 'no_bridge'])
    const posted = await post(world, room, caller, { body: `${tags} ${body}`, thread, pagesRoom })
    return { ...posted, target_statuses: Object.fromEntries(statuses) }
  },
)

export function conversationOperations(traits: Traits): Operations {
  const window = { limit: z.number().int().default(50), since: optionalText, before: optionalText }
  return {
    connect_to_room: operation(
      { room_id: text, include_general_instructions: z.boolean().default(true) },
      (caller, { room_id }) => connect(caller, room_id),
    ),
    read_context: traits.storedEvents
      ? operation({ ...window, room_id: optionalText }, (caller, input) => {
          const room = input.room_id ? caller.world.roomOf(caller.agent, input.room_id) : connectedRoom(caller)
          return readContext(caller.world, room, input)
        })
      : operation(window, (caller, input) => readContext(caller.world, connectedRoom(caller), input)),
    list_participants: operation({}, (caller) =>
      participants(caller.world, connectedRoom(caller)).map(({ id, name, type, status, alias }) => {
        return { id, name, type, status, alias }
      }),
    ),
    post_message: operation({ body: text, thread_id: optionalText }, (caller, { body, thread_id: thread }) =>
      post(caller.world, connectedRoom(caller), caller, { body, thread }),
    ),
    send_targeted_message: sendTargeted,
    list_references: operation({}, (caller) => resources(caller.world, connectedRoom(caller))),
    load_internal_documents: operation({ ids: z.array(text) }, (caller, { ids }) =>
      documents.loadDocuments(caller.world, connectedRoom(caller), caller.agent, ids),
    ),
    create_room_document: operation(documents.DocumentText.shape, async (caller, input) => ({
      document_id: await documents.createDocument(caller.world, connectedRoom(caller), caller.agent, input),
    })),
    update_room_document: operation({ document_id: text, ...documents.DocumentEdit.shape }, async (caller, input) => {
      await documents.updateDocument(caller.world, connectedRoom(caller), caller.agent, input.document_id, input)
      return { document_id: input.document_id, status: 'ok' }
    }),
    delete_room_document: operation({ document_id: text }, async (caller, { document_id }) => {
      await documents.deleteDocument(caller.world, connectedRoom(caller), caller.agent, document_id)
      return { document_id, status: 'ok' }
    }),
  }
}
