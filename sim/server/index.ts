import { type Clock, type Random, systemClock } from '../../framework/clock.ts'
import { type Duration, milliseconds } from '../../framework/duration.ts'
import { ConfigError } from '../../framework/errors.ts'
import { ownerOnly } from './addressing.ts'
import { plainProfile, register, serviceAccount } from './agents.ts'
import { runCommand } from './commands.ts'
import { DIALECTS, type Dialect, NEWEST_DIALECT, RELEASES, UNRELEASED } from './dialect.ts'
import { FAULT_KINDS, type FaultKind, type FaultOptions } from './faults.ts'
import { Feed } from './feed.ts'
import { Front, INCIDENTS, type Incident } from './front.ts'
import type { Agent, Attachment, Entry, Human, Room, User } from './model.ts'
import { storeUploads } from './posting.ts'
import { holdersOf } from './presence.ts'
import { roleNamed } from './roles.ts'
import { admitPerson, createRoom, deleteRoom, invite, join, RoomSpec } from './rooms.ts'
import { publish, threadRoot } from './timeline.ts'
import { World } from './world.ts'

export { DIALECTS, type Dialect, FAULT_KINDS, type FaultKind, type FaultOptions, NEWEST_DIALECT }

export interface StandInOptions {
  dialect: Dialect
  /** Adds what upstream has written since its newest release. Only for the newest dialect. */
  unreleased?: boolean
  clock?: Clock
  random?: Random
  /** How long a role outlives its last renewal: 6s, as in Switch. A long simulation can stretch it. */
  roleLapse?: Duration
}

export interface RoleOptions {
  exclusive?: boolean
  instructions?: string
}

export interface RoomOptions {
  /** For an agent whose stored state already names the room. */
  id?: string
  name: string
  agents: string[]
  description?: string
  instructions?: string
  roles?: Record<string, RoleOptions> | (RoleOptions & { name: string })[]
}

export interface SayOptions {
  thread?: string
  files?: { name: string; data: string | Uint8Array; type?: string }[]
}

export interface Person {
  /** The sender id that agents see. */
  readonly id: string
  readonly name: string
  /** Joins the room if need be, and returns the message's id. Text that starts with `!` is a command. */
  say(room: string, text: string, options?: SayOptions): string
  join(room: string): void
}

export interface StandInMessage {
  id: string
  room: { id: string; name: string }
  sender: string
  senderName: string
  body: string
  /** The id of its thread's first message. */
  thread: string | undefined
  timestamp: number
  attachments: Attachment[]
  /** A greeting, notice or automatic answer that Switch wrote, perhaps in an agent's name. */
  byServer: boolean
}

function messageOf(room: Room, { id, from, body, thread, timestamp, attachments, byServer }: Entry): StandInMessage {
  const author = { sender: from.sender, senderName: from.name }
  return {
    id,
    room: { id: room.id, name: room.name },
    ...author,
    body,
    thread: thread ?? undefined,
    timestamp,
    attachments,
    byServer,
  }
}

function unknown(what: string, name: string, known: readonly string[]): ConfigError {
  const fix = known.length > 0 ? `Use one of: ${known.join(', ')}.` : 'Add it first.'
  return new ConfigError('stand_in_unknown', `The stand-in has no ${what} "${name}".`, fix)
}

/** A stand-in for a Switch server. Serve it with `listen`, or call it directly with `inProcessNetwork`. */
export class StandIn {
  readonly dialect: Dialect
  readonly clock: Clock
  /** The server's own token. From 0.31, what it registers belongs to a service account. */
  readonly registrationToken: string
  readonly gatewayLogin: { email: string; password: string }
  /** @internal Where the adapters hand in requests and sockets. */
  readonly front: Front
  readonly #world: World
  readonly #admin: User
  readonly #chatAppId: string

  constructor({ dialect, clock = systemClock, random = Math.random, roleLapse = '6s', unreleased }: StandInOptions) {
    if (!DIALECTS.includes(dialect)) throw unknown('dialect', dialect, DIALECTS)
    if (unreleased && dialect !== NEWEST_DIALECT) {
      const problem = `The stand-in has no unreleased form of ${dialect}.`
      throw new ConfigError('stand_in_unknown', problem, `Use the dialect ${NEWEST_DIALECT}.`)
    }
    const world = new World(
      dialect,
      unreleased ? UNRELEASED : RELEASES[dialect],
      clock,
      random,
      milliseconds(roleLapse),
    )
    this.dialect = dialect
    this.clock = clock
    this.gatewayLogin = { email: 'admin@stand-in.test', password: world.hex() }
    this.#world = world
    this.#admin = world.addUser({ ...this.gatewayLogin, name: 'Admin', role: 'admin' })
    this.#chatAppId = world.uuid()
    this.registrationToken = world.issueKey(
      world.traits.workspaces ? serviceAccount(world) : this.#admin,
      'registration',
    ).secret
    this.front = new Front(world, (incident, options) => this.#cause(incident, options))
  }

  get isUp(): boolean {
    return this.#world.running
  }

  /** Makes a registration token of the admin's own. */
  personalToken(): string {
    return this.#world.issueKey(this.#admin, 'personal').secret
  }

  /** Registers an agent that the gateway's admin owns. Anyone may address it unless `addressing` says otherwise. */
  addAgent(name: string, options: { addressing?: 'anyone' | 'owner' } = {}): { id: string; apiKey: string } {
    const command_capabilities = { reset: 'always', compact: 'always', interrupt: 'always' } as const
    const integration_profile = { ...plainProfile(this.#world, 'always_on'), command_capabilities }
    const details = { name, description: name, connector_type: 'custom', integration_profile }
    const { agent, apiKey } = register(this.#world, this.#admin, details)
    agent.policy = options.addressing === 'owner' ? ownerOnly(false) : null
    return { id: agent.id, apiKey }
  }

  addRoom({ id, name, agents, description = '', instructions, roles = [] }: RoomOptions): { id: string } {
    const listed = Array.isArray(roles) ? roles : Object.entries(roles).map(([key, role]) => ({ ...role, name: key }))
    const spec = RoomSpec.parse({
      name,
      description,
      instructions,
      agent_names: agents.map((agent) => this.#agent(agent).name),
      roles: listed.map((role) => ({ ...role, instructions: role.instructions ?? '' })),
    })
    return { id: createRoom(this.#world, this.#admin, spec, id).id }
  }

  /** Connects a chat app. The first one is the server's default. */
  addBridge(name: string): { id: string } {
    const { bridges } = this.#world
    const id = bridges.length === 0 ? this.#chatAppId : this.#world.uuid()
    bridges.push({ id, name, isDefault: bridges.length === 0 })
    return { id }
  }

  /** Adds an agent to a room. It joins at once, unlike one that is invited through the API. */
  invite(room: string, agent: string): void {
    invite(this.#world, this.#room(room), this.#agent(agent))
    join(this.#world, this.#room(room), this.#agent(agent))
  }

  /** Someone in the chat app, told apart by `id` (the name if unset). An `owner` is linked to the gateway's admin. */
  person(name: string, options: { id?: string; owner?: boolean } = {}): Person {
    const world = this.#world
    const account = options.id ?? name
    const sender = account.startsWith('@')
      ? account
      : `@switch-slack-${this.#chatAppId}-${account.toLowerCase()}:localhost`
    const human: Human = world.people.get(sender) ?? { kind: 'person', id: world.uuid(), name, sender }
    world.people.set(sender, Object.assign(human, { name }, options.owner && { user: this.#admin }))
    return {
      id: sender,
      name,
      join: (room) => admitPerson(world, this.#room(room), human),
      say: (room, text, sayOptions) => {
        admitPerson(world, this.#room(room), human)
        return this.#say(human, this.#room(room), text, sayOptions)
      },
    }
  }

  /** Posts in the name of an agent that is a member of the room, and returns the message's id. */
  sayAs(agent: string, room: string, text: string, options?: SayOptions): string {
    const from = this.#agent(agent)
    return this.#say(from, this.#world.roomOf(from, this.#room(room).id), text, options)
  }

  /** Every message of the room, oldest first. Joins and commands are not messages. */
  messages(room: string): StandInMessage[] {
    const found = this.#room(room)
    return found.log
      .filter((entry) => entry.kind === 'message' && !entry.isExtraFile)
      .map((entry) => messageOf(found, entry))
  }

  /** Calls back for each new message in any room. Returns a function that stops it. */
  onMessage(listener: (message: StandInMessage) => void): () => void {
    const forward = (room: Room, entry: Entry): void => listener(messageOf(room, entry))
    this.#world.listeners.add(forward)
    return () => this.#world.listeners.delete(forward)
  }

  /** The names of the agents whose lease on the role has not lapsed. */
  roleHolders(room: string, role: string): string[] {
    return holdersOf(this.#world, roleNamed(this.#room(room), role)).map((agent) => agent.name)
  }

  /** Stops the server. It loses what it kept in memory: connections, MCP sessions and, before 0.31, unread events. */
  down(): void {
    const world = this.#world
    world.running = false
    this.front.severAll()
    world.mcpSessions.clear()
    for (const agent of world.agents.values()) {
      for (const connection of agent.connections.values()) connection.cancelLapse()
      agent.connections.clear()
      agent.feed.wakeNow()
      if (!world.traits.storedEvents) agent.feed = new Feed(world.traits, this.clock)
    }
  }

  up(): void {
    this.#world.running = true
  }

  restart(): void {
    this.down()
    this.up()
  }

  deleteRoom(room: string): void {
    deleteRoom(this.#world, this.#room(room))
  }

  /** Later requests with the agent's key get 401. An open stream or socket goes on, as its key is checked once. */
  revokeKey(agent: string): void {
    this.#world.revokeKeys(this.#agent(agent))
  }

  /** Arms a fault, drawn from the stand-in's random source. Returns a function that disarms it. */
  inject(kind: FaultKind, options: FaultOptions = {}): () => void {
    if (!FAULT_KINDS.includes(kind)) throw unknown('fault', kind, FAULT_KINDS)
    const agent =
      options.agent !== undefined || kind === 'revoke-key' ? this.#agent(options.agent ?? '').name : undefined
    const room = kind === 'delete-room' ? this.#room(options.room ?? '').id : undefined
    const isImmediate = options.rate === undefined && options.path === undefined
    const incident = INCIDENTS.find((each) => each === kind)
    if (isImmediate && incident) this.#cause(incident, { agent, room })
    else if (!(isImmediate && kind === 'half-open' && this.front.muteStreams(agent))) {
      return this.#world.faults.arm(kind, { ...options, agent, room })
    }
    return () => {}
  }

  #cause(incident: Incident, { agent, room = '' }: FaultOptions): void {
    const world = this.#world
    const agents = [...world.agents.values()].filter(({ name }) => agent === undefined || name === agent)
    if (incident === 'restart' && world.running) this.restart()
    if (incident === 'delete-room' && world.rooms.has(room)) this.deleteRoom(room)
    if (incident === 'revoke-key') for (const each of agents) world.revokeKeys(each)
    if (incident === 'overflow') for (const each of agents) each.feed.overflow()
  }

  #say(from: Agent | Human, room: Room, text: string, { thread: parent, files = [] }: SayOptions = {}): string {
    const world = this.#world
    const thread = threadRoot(room, parent)
    if (from.kind === 'person' && text.startsWith('!')) return runCommand(world, room, from, text, thread).id
    const uploads = files.map(({ name, data, type = 'application/octet-stream' }) => {
      return { filename: name, mimetype: type, data: Buffer.from(data) }
    })
    const attachments = uploads.length > 0 ? storeUploads(world, uploads) : undefined
    return publish(world, room, { from, body: text || (files[0]?.name ?? ''), thread, attachments }).id
  }

  #agent(nameOrId: string): Agent {
    const { agents } = this.#world
    const agent = agents.get(nameOrId) ?? [...agents.values()].find(({ id }) => id === nameOrId)
    if (!agent) throw unknown('agent', nameOrId, [...agents.keys()])
    return agent
  }

  #room(nameOrId: string): Room {
    const byId = this.#world.rooms.get(nameOrId)
    if (byId) return byId
    const rooms = [...this.#world.rooms.values()]
    const [room, twin] = rooms.filter(({ name }) => name === nameOrId)
    if (twin)
      throw new ConfigError('stand_in_ambiguous', `Several rooms are named "${nameOrId}".`, "Use the room's id.")
    if (!room)
      throw unknown(
        'room',
        nameOrId,
        rooms.map(({ name }) => name),
      )
    return room
  }
}
