import { z } from 'zod'
import type { Agent, Document, Room } from './model.ts'
import { append, notice } from './timeline.ts'
import { Invalid } from './wire.ts'
import { RESOURCE_MANAGER, type SwitchWorld } from './world.ts'

const STATED_LIMIT = 1_048_576
/** With a homeserver, a document travels in one event. A larger one is never answered. */
const LARGEST_EVENT = 64_800
const GIVE_UP_MS = 30_000

export const DocumentText = z.object({
  name: z.string(),
  description: z.string(),
  instructions: z.string(),
  content: z.string(),
})
const text = z.string().nullish()
export const DocumentEdit = z.object({ name: text, description: text, instructions: text, content: text })
type DocumentEdit = z.infer<typeof DocumentEdit>

export function editDocument(document: Document, edit: DocumentEdit): void {
  for (const key of ['name', 'description', 'instructions', 'content'] as const)
    document[key] = edit[key] ?? document[key]
}

/** The request and its answer are items of the room's timeline. */
async function carry(world: SwitchWorld, room: Room, agent: Agent, payload: object, action: string): Promise<void> {
  if (!world.traits.homeserver) return
  if (!room.members.get(agent)?.joined || Buffer.byteLength(JSON.stringify(payload)) > LARGEST_EVENT) {
    await world.wait(GIVE_UP_MS)
    throw new Invalid(`${action} timed out`)
  }
  for (const from of [agent, RESOURCE_MANAGER]) append(world, room, 'hidden', { from, body: '' })
}

function checkSize({ content }: DocumentEdit): void {
  if (Buffer.byteLength(content ?? '') > STATED_LIMIT) throw new Invalid(`content exceeds ${STATED_LIMIT} bytes`)
}

function checkName(room: Room, name: string, except?: Document): void {
  if (name.trim() === '') throw new Invalid('name must not be empty')
  if ([...room.documents].some((other) => other.home && other !== except && other.name === name)) {
    throw new Invalid(`A room-scoped document named '${name}' already exists in this room`)
  }
}

function ownDocument(world: SwitchWorld, room: Room, agent: Agent, id: string): Document {
  const document = world.documents.get(id)
  if (document?.home !== room) throw new Invalid(`Room-scoped document ${id} not found in room ${room.id}`)
  if (document.creator !== agent) throw new Invalid(`Agent ${agent.id} did not create document ${id}`)
  return document
}

export async function createDocument(
  world: SwitchWorld,
  room: Room,
  agent: Agent,
  fields: z.infer<typeof DocumentText>,
): Promise<string> {
  checkSize(fields)
  await carry(world, room, agent, fields, 'Room document create')
  checkName(room, fields.name)
  const document: Document = {
    ...fields,
    id: world.uuid(),
    owner: agent.owner,
    home: room,
    creator: agent,
    read_visibility: 'private',
    write_visibility: 'private',
    createdAt: world.clock.now(),
  }
  world.documents.set(document.id, document)
  room.documents.add(document)
  notice(world, room, agent, `📄 created room document “${document.name}”.`)
  return document.id
}

export async function updateDocument(
  world: SwitchWorld,
  room: Room,
  agent: Agent,
  id: string,
  edit: DocumentEdit,
): Promise<void> {
  checkSize(edit)
  await carry(world, room, agent, edit, 'Room document update')
  const document = ownDocument(world, room, agent, id)
  checkName(room, edit.name ?? document.name, document)
  editDocument(document, edit)
  notice(world, room, agent, `📄 updated room document “${document.name}”.`)
}

export async function deleteDocument(world: SwitchWorld, room: Room, agent: Agent, id: string): Promise<void> {
  await carry(world, room, agent, {}, 'Room document delete')
  const document = ownDocument(world, room, agent, id)
  world.documents.delete(id)
  room.documents.delete(document)
  notice(world, room, agent, `🗑 deleted room document “${document.name}”.`)
}

export async function loadDocuments(world: SwitchWorld, room: Room, agent: Agent, ids: string[]): Promise<object[]> {
  const loaded = ids.map((id) => {
    const document = world.documents.get(id)
    if (!document || !room.documents.has(document))
      throw new Invalid(`Documents not attached to room ${room.id}: ['${id}']`)
    return { id, name: document.name, description: document.description, content: document.content }
  })
  await carry(world, room, agent, loaded, 'Resource load')
  return loaded
}
