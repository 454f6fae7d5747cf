import { z } from 'zod'
import type { Http } from '../../framework/switch/wire/http.ts'
import { SwitchError } from '../../framework/switch/wire/refusals.ts'
import { optional } from '../../framework/switch/wire/shape.ts'
import type { GatewayLogin } from '../env.ts'
import type { Role, RoomDocument } from '../manifest/schema.ts'
import { Session } from './session.ts'
import type {
  AgentState,
  Bridge,
  DocumentState,
  Door,
  NewRoom,
  Profile,
  RoomChanges,
  RoomDetail,
  RoomListing,
} from './state.ts'
import {
  ability,
  agentDetail,
  archived,
  bridgeFields,
  commonBridge,
  commonDetail,
  creator,
  idsByName,
  isSince,
  named,
  names,
  newRoomFields,
  roomFields,
  text,
  visibilityFields,
} from './wire.ts'

const OWNER_ONLY = { rules: [{ rooms: '*', room_groups: '*', users: [], agents: [], owner: true }] }
const PROFILE_ROUTES = {
  description: ['description', 'description'],
  displayName: ['display-name', 'display_name'],
  icon: ['icon', 'icon_url'],
} as const
const visibility = optional(z.enum(['public', 'private']), "rooms' visibility is not checked")
const roomDetail = roomFields.extend({
  agent_ids: names,
  roles: z.array(z.object({ name: z.string(), instructions: text, exclusive: z.boolean() })),
  read_visibility: visibility,
  write_visibility: visibility,
})

/** Switch as a person's login opens it. It binds no agent to a room, so it can disturb none. */
export class Gateway implements Door {
  #ids = new Map<string, string>()

  private constructor(readonly session: Session) {}

  static async login(http: Http, login: GatewayLogin): Promise<Gateway> {
    return new Gateway(await Session.open(http, login))
  }

  /** Before 0.16, Switch accepts an owner rule and then admits nobody. */
  get hasOwnerRule(): boolean {
    return isSince(this.session.version, 16)
  }

  async agentIds(): Promise<Map<string, string>> {
    this.#ids = await this.call('GET', '/agents', idsByName)
    return this.#ids
  }

  agent(id: string): Promise<AgentState> {
    return this.call('GET', `/agents/${id}`, agentDetail)
  }

  async setAddressing(agent: string, addressing: 'anyone' | 'owner'): Promise<void> {
    const policy = addressing === 'owner' ? OWNER_ONLY : null
    await this.#send('PUT', `/agents/${await this.#idOf(agent)}/addressing-policy`, { policy })
  }

  async setProfile(agent: string, field: keyof Profile, value: string): Promise<void> {
    const [route, key] = PROFILE_ROUTES[field]
    await this.#send('PUT', `/agents/${await this.#idOf(agent)}/${route}`, { [key]: value })
  }

  /** Gives the agent a new key, and closes the connections made with its old one. Older servers have no such route. */
  async rotateKey(id: string): Promise<string> {
    return (await this.call('POST', `/agents/${id}/key/rotate`, z.object({ api_key: z.string() }), {})).api_key
  }

  async deleteAgent(agent: string): Promise<void> {
    await this.#send('DELETE', `/agents/${await this.#idOf(agent)}`)
  }

  async bridges(): Promise<Bridge[]> {
    const schema = bridgeFields.extend({
      bridge_id: z.string(),
      channel_creation_supported: ability,
      channel_creation_enabled: ability,
      private_channels_supported: ability,
    })
    return (await this.call('GET', '/collaborations', z.array(schema))).map((bridge) => ({
      ...commonBridge(bridge),
      id: bridge.bridge_id,
      makesChannels: bridge.channel_creation_supported && bridge.channel_creation_enabled,
      makesPrivateChannels: bridge.private_channels_supported,
    }))
  }

  rooms(): Promise<RoomListing[]> {
    return this.call('GET', '/rooms?include_archived=true', z.array(named.extend({ archived })))
  }

  async room(id: string): Promise<RoomDetail> {
    const room = await this.call('GET', `/rooms/${id}`, roomDetail)
    const nameOf = (agentId: string): string => [...this.#ids].find(([, known]) => known === agentId)?.[0] ?? agentId
    if (room.agent_ids.some((agentId) => nameOf(agentId) === agentId)) await this.agentIds()
    const { read_visibility: read, write_visibility: write } = room
    return {
      ...commonDetail(room, room.agent_ids, nameOf),
      roles: new Map(room.roles.map(({ name, ...role }) => [name, role])),
      visibility: read && write && { read, write },
    }
  }

  async documents(room: string, wanted: string[]): Promise<Map<string, DocumentState>> {
    const schema = named.extend({ description: text, instructions: text, content: text, created_by_agent_id: creator })
    const found = new Map<string, DocumentState>()
    for (const { id, name } of await this.call('GET', `/rooms/${room}/documents`, z.array(named))) {
      if (!wanted.includes(name)) continue
      const { created_by_agent_id, ...document } = await this.call('GET', `/rooms/${room}/documents/${id}`, schema)
      found.set(name, { ...document, creator: created_by_agent_id })
    }
    return found
  }

  editDocument(id: string, document: RoomDocument): Promise<void> {
    return this.#send('PATCH', `/documents/${id}`, document)
  }

  async createRoom(name: string, room: NewRoom): Promise<string> {
    // A gateway that gave up as busy may have made the room first.
    const recover = async (): Promise<RoomListing | undefined> =>
      (await this.rooms()).find((each) => each.name === name && !each.archived)
    const created = z.object({ id: z.string() })
    return (await this.call('POST', '/rooms', created, newRoomFields(name, room), recover)).id
  }

  updateRoom(room: string, { visibility, ...changes }: RoomChanges): Promise<void> {
    return this.#send('PATCH', `/rooms/${room}`, { ...changes, ...visibilityFields(visibility) })
  }

  async invite(room: string, agent: string): Promise<void> {
    await this.#send('POST', `/rooms/${room}/agents`, { agent_ids: [await this.#idOf(agent)] })
  }

  async listen(room: string, agents: string[]): Promise<void> {
    for (const agent of agents) {
      await this.#send('PATCH', `/rooms/${room}/agents/${await this.#idOf(agent)}`, { receives_join_events: true })
    }
  }

  addUsers(room: string, users: string[]): Promise<void> {
    return this.#send('POST', `/rooms/${room}/users`, { user_names: users })
  }

  writeRole(room: string, name: string, role: Role, isNew: boolean): Promise<void> {
    if (isNew) return this.#send('POST', `/rooms/${room}/roles`, { name, ...role })
    return this.#send('PATCH', `/rooms/${room}/roles/${encodeURIComponent(name)}`, role)
  }

  async #idOf(agent: string): Promise<string> {
    const id = this.#ids.get(agent) ?? (await this.agentIds()).get(agent)
    if (id) return id
    throw new SwitchError('not_found', `This server has no agent named ${agent}.`, 'Check the name.')
  }

  async #send(method: string, path: string, json?: object): Promise<void> {
    await this.call(method, path, z.unknown(), json)
  }

  /** Any route under `/gateway`. */
  call<T>(
    method: string,
    path: string,
    schema: z.ZodType<T>,
    json?: object,
    recover?: () => Promise<T | undefined>,
  ): Promise<T> {
    return this.session.call(method, path, schema, json, recover).catch((error) => {
      if (!(error instanceof SwitchError) || error.code !== 'forbidden') throw error
      throw new SwitchError('forbidden', error.reason, 'Log in as its owner or as an admin.')
    })
  }
}
