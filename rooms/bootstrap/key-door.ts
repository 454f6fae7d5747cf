import { z } from 'zod'
import { hasCode } from '../../framework/base/errors.ts'
import type { SwitchClient } from '../../framework/switch/client.ts'
import { SwitchError } from '../../framework/switch/wire/refusals.ts'
import { listOrPage } from '../../framework/switch/wire/shape.ts'
import type { Role } from '../manifest/schema.ts'
import type {
  AgentState,
  Bridge,
  DocumentState,
  Door,
  NewRoom,
  RoomChanges,
  RoomDetail,
  RoomListing,
  Visibility,
} from './state.ts'
import {
  ability,
  agentDetail,
  archived,
  bridgeFields,
  CREATE_TIMEOUT,
  channelType,
  commonBridge,
  commonDetail,
  creator,
  idsByName,
  named,
  names,
  newRoomFields,
  roomFields,
  text,
} from './wire.ts'

// Before 0.32 the answer is the bare list.
const roomPage = listOrPage(
  'rooms',
  z.object({
    rooms: z.array(z.object({ room_id: z.string(), name: z.string(), archived })),
    next_cursor: z.string().nullish(),
  }),
)

/**
 * Switch as one agent's key opens it. `documents` and `writeRole` bind the agent to the room, which takes the room
 * from a running copy of that agent. Everything else is safe at any time.
 */
export class KeyDoor implements Door {
  constructor(readonly client: SwitchClient) {}

  agentIds(): Promise<Map<string, string>> {
    return this.client.callFor(idsByName, 'list_agents')
  }

  agent(id: string): Promise<AgentState> {
    return this.client.callFor(agentDetail, 'get_agent_detail', { agent_id: id })
  }

  async describe(description: string): Promise<void> {
    await this.client.http.request('PATCH', this.client.path, { json: { description } })
  }

  async bridges(): Promise<Bridge[]> {
    const schema = bridgeFields.extend({
      id: z.string(),
      can_create_channels: ability,
      can_create_private_channels: ability,
    })
    return (await this.client.callFor(z.array(schema), 'list_bridges')).map((bridge) => ({
      ...commonBridge(bridge),
      id: bridge.id,
      makesChannels: bridge.can_create_channels,
      makesPrivateChannels: bridge.can_create_private_channels,
    }))
  }

  /** Left to itself, Switch can give a private room a public channel. */
  async setBridge(room: string, bridge: string, visibility?: Visibility): Promise<void> {
    const change = { room_id: room, bridge_id: bridge, channel_type: visibility && channelType(visibility) }
    await this.client.call('update_room', change, { timeout: CREATE_TIMEOUT })
  }

  async rooms(): Promise<RoomListing[]> {
    const found: RoomListing[] = []
    const cursors = new Set<string | undefined>([undefined])
    // A server without pages refuses a cursor, and never gives one.
    for (const cursor of cursors) {
      const page = await this.client.callFor(roomPage, 'list_all_rooms', { include_archived: true, cursor })
      found.push(...page.rooms.map(({ room_id, ...room }) => ({ id: room_id, ...room })))
      if (!page.next_cursor) return found
      cursors.add(page.next_cursor)
    }
    throw new SwitchError('server_error', "Switch's list of rooms repeats a page.", "Look at the server's log.")
  }

  async room(id: string): Promise<RoomDetail> {
    const schema = roomFields.extend({
      agent_names: names,
      roles: z.array(z.object({ name: z.string(), exclusive: z.boolean() })),
    })
    const room = await this.client.callFor(schema, 'get_room_detail', { room_id: id })
    const roles = new Map<string, Role>()
    // The listing cuts instructions short.
    for (const { name, exclusive } of room.roles) {
      roles.set(name, { exclusive, instructions: (await this.client.role(id, name)).instructions })
    }
    return { ...commonDetail(room, room.agent_names, (name) => name), roles }
  }

  async documents(room: string, wanted: string[]): Promise<Map<string, DocumentState>> {
    const schema = z.object({
      documents: z.array(named.extend({ description: text, instructions: text, created_by_agent_id: creator })),
    })
    const { documents } = await this.client.callFor(schema, 'list_references', {}, { room })
    const found = new Map<string, DocumentState>()
    for (const { name, created_by_agent_id, ...document } of documents.filter(({ name }) => wanted.includes(name))) {
      const content = await this.client.readDocument(room, document.id)
      found.set(name, { ...document, content, creator: created_by_agent_id })
    }
    return found
  }

  async createRoom(name: string, room: NewRoom): Promise<string> {
    const create = async (extra?: object): Promise<string> => {
      const fields = { ...newRoomFields(name, room), ...extra }
      return (
        await this.client.callFor(z.object({ id: z.string() }), 'create_room', fields, { timeout: CREATE_TIMEOUT })
      ).id
    }
    if (!room.includesOwner || !(await this.client.offers('create_room', 'include_owner'))) return create()
    // The argument is listed even where group chats are switched off.
    return create({ include_owner: true }).catch(async (error) => {
      if (!hasCode(error, 'refused', 'forbidden', 'conflict')) throw error
      // The owner may have been turned away from a room that was made all the same.
      const made = (await this.rooms()).find((each) => each.name === name && !each.archived)
      return made?.id ?? create()
    })
  }

  async updateRoom(room: string, { name, description, instructions }: RoomChanges): Promise<void> {
    await this.client.call('update_room', { room_id: room, name, description, instructions })
  }

  async invite(room: string, agent: string): Promise<void> {
    await this.client.call('invite_agent_to_room', { room_id: room, agent_name: agent })
  }

  async listen(room: string, agents: string[]): Promise<void> {
    const listeners = Object.fromEntries(agents.map((agent) => [agent, true]))
    await this.client.call('update_room', { room_id: room, join_event_listeners: listeners })
  }

  async addUsers(room: string, users: string[]): Promise<void> {
    await this.client.call('add_users_to_room', { room_id: room, user_names: users })
  }

  async writeRole(room: string, name: string, role: Role, isNew: boolean): Promise<void> {
    await this.client.call(isNew ? 'define_role' : 'edit_role', { name, ...role }, { room })
  }
}
