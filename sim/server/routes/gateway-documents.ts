import { z } from 'zod'
import { DocumentEdit, DocumentText, editDocument } from '../documents.ts'
import type { Document } from '../model.ts'
import { Invalid, json, plain, printedTime, Refusal, type Reply } from '../wire.ts'
import { type Action, may, permitted, type SwitchWorld } from '../world.ts'
import { roomFor } from './gateway-rooms.ts'
import { type Call, type Route, route } from './route.ts'

const visibility = z.enum(['public', 'private']).default('private')
const NewDocument = DocumentText.extend({ read_visibility: visibility, write_visibility: visibility })

function summary(world: SwitchWorld, document: Document): object {
  const { id, name, description, instructions, read_visibility, write_visibility, owner, home, creator } = document
  return {
    id,
    name,
    description,
    instructions,
    read_visibility,
    write_visibility,
    owner_id: owner.id,
    owner_name: owner.name,
    attached_rooms_count: [...world.rooms.values()].filter((room) => room.documents.has(document)).length,
    packages: [],
    scope: home ? 'room' : 'global',
    room_id: home?.id ?? null,
    created_by_agent_id: creator?.id ?? null,
    created_by_agent_name: creator?.name ?? null,
    created_at: printedTime(document.createdAt),
  }
}

function detail(world: SwitchWorld, document: Document, status = 200): Reply {
  return json({ ...summary(world, document), content: document.content }, status)
}

/** These routes reach a room's own documents too, so an admin can edit what only its creator may through MCP. */
function documentFor(call: Call, action: Action): Document {
  const document = call.world.documents.get(call.param('document'))
  if (!document) throw new Invalid(`Document not found: ${call.param('document')}`)
  return permitted(call.user, action, document)
}

function inRoom(call: Call): Document {
  const document = call.world.documents.get(call.param('document'))
  if (document && roomFor(call, 'read').documents.has(document)) return document
  throw new Invalid(`Document ${call.param('document')} not in room ${call.param('room')}`)
}

export const gatewayDocumentRoutes: Route[] = [
  route('GET /gateway/documents', ({ world, user }) => {
    const readable = [...world.documents.values()].filter((document) => !document.home && may(user, 'read', document))
    return json(readable.map((document) => summary(world, document)))
  }),
  route('POST /gateway/documents', (call) => {
    const { world, user } = call
    const document = { ...call.body(NewDocument), id: world.uuid(), owner: user, createdAt: world.clock.now() }
    world.documents.set(document.id, document)
    return detail(world, document, 201)
  }),
  route('GET /gateway/documents/:document', (call) => detail(call.world, documentFor(call, 'read'))),
  route('PATCH /gateway/documents/:document', (call) => {
    const document = documentFor(call, 'write')
    if (document.home && call.world.traits.lockedRoomDocuments) {
      throw new Refusal(409, 'This document belongs to a room, and cannot be edited from the library.')
    }
    editDocument(document, call.body(DocumentEdit))
    return detail(call.world, document)
  }),
  route('DELETE /gateway/documents/:document', (call) => {
    const document = documentFor(call, 'delete')
    call.world.documents.delete(document.id)
    const detached = [...call.world.rooms.values()].filter((room) => room.documents.delete(document))
    return json({
      deleted_id: document.id,
      detached_room_ids: detached.map((room) => room.id),
      affected_package_ids: [],
    })
  }),
  route('GET /gateway/rooms/:room/documents', (call) =>
    json([...roomFor(call, 'read').documents].map((document) => summary(call.world, document))),
  ),
  route('GET /gateway/rooms/:room/documents/:document', (call) => detail(call.world, inRoom(call))),
  route('POST /gateway/rooms/:room/documents/:document', (call) => {
    const document = documentFor(call, 'read')
    roomFor(call, 'read').documents.add(document)
    return detail(call.world, document, 201)
  }),
  route('DELETE /gateway/rooms/:room/documents/:document', (call) => {
    const document = inRoom(call)
    roomFor(call, 'read').documents.delete(document)
    if (document.home) call.world.documents.delete(document.id)
    return plain(204)
  }),
]
