import { readRoster, withRoster } from '../../framework/group/roster.ts'
import type { Manifest, RoomSpec } from '../manifest/schema.ts'
import { actorsAmong, founding, GATEWAY_LOGIN, invitationAdvice } from './actors.ts'
import { bridgeFor, obstacleOn } from './bridges.ts'
import { idleMembers } from './observe.ts'
import { isLedger, rosterFor } from './roster.ts'
import type {
  Actor,
  Bridge,
  Edit,
  Plan,
  RoomAction,
  RoomChanges,
  RoomDetail,
  RoomState,
  ServerState,
  Visibility,
} from './state.ts'
import { isSince } from './wire.ts'

const OWNER_OR_ADMIN = `Only the room's owner or an admin may change it: ${GATEWAY_LOGIN} to such a login.`
const STOP_IT = 'and bootstrap again (Switch can take 90 seconds to notice a stop)'

interface Subject {
  manifest: Manifest
  state: ServerState
  /** The agents whose key is here, or will be. */
  keys: Set<string>
  name: string
  spec: RoomSpec
}

export function planRoom(plan: Plan, subject: Subject): void {
  const room = subject.state.rooms.get(subject.name)
  const planner = new RoomPlanner(plan, subject)
  if (!room) planner.create()
  else if (room.detail) planner.update(room, room.detail)
  else planner.enter()
}

/** The fields of `to` that differ from `from`. */
export function editsBetween(from: object | undefined, to: object): Record<string, Edit> {
  const before = new Map(Object.entries(from ?? {}))
  const changed = Object.entries(to).filter(
    ([field, value]) => value !== undefined && value !== (before.get(field) ?? ''),
  )
  return Object.fromEntries(
    changed.map(([field, value]) => [field, { from: before.get(field)?.toString(), to: String(value) }]),
  )
}

function describeVisibility(visibility: Visibility | undefined): string | undefined {
  return visibility && `read ${visibility.read}, write ${visibility.write}`
}

class RoomPlanner {
  /** The manifest's members that exist, or will. */
  readonly #members: string[]
  /** Only this framework's agents hear of joins: a coding agent would be woken by each one. */
  readonly #listeners: string[]

  constructor(
    private readonly plan: Plan,
    private readonly subject: Subject,
  ) {
    const { spec, state, keys, manifest } = subject
    this.#members = spec.agents.filter((name) => state.isBlind || state.agents.has(name) || keys.has(name))
    this.#listeners = this.#members.filter((name) => !manifest.agents[name]?.external)
  }

  create(): void {
    const { name, spec, keys, state, manifest } = this.subject
    const wanted = bridgeFor(state, name, spec)
    const { by, agents } = founding(state, keys, this.#members)
    const listeners = this.#listeners.filter((agent) => agents.includes(agent))
    if (agents.length === 0) {
      this.#leave(`${name} cannot be made until one of its agents exists.`)
      return
    }
    if (!wanted) this.#noteNoDefaultBridge()
    const bridge = wanted && this.#isUsable(wanted, by) ? wanted : undefined
    const { description = name, users, roles, visibility } = spec
    const instructions = this.#instructions('', this.#members)
    const includesOwner = !bridge && !isLedger(manifest, name) && !state.agents.get(by ?? '')?.isOwnedByNobody
    const content = { description, instructions, agents, listeners, users, roles, visibility, bridge, includesOwner }
    const edits = editsBetween(undefined, {
      description,
      agents: agents.join(', '),
      users: users.join(', '),
      bridge: bridge?.name,
      visibility: describeVisibility(visibility),
      instructions,
    })
    for (const [role, settings] of Object.entries(roles)) {
      edits[`${settings.exclusive ? 'exclusive ' : ''}role ${role}`] = { to: settings.instructions }
    }
    this.#add(`room ${name}`, true, edits, { action: 'create', content }, [by], invitationAdvice(state, agents))
    this.#admit(agents, listeners)
    this.#documents(new Map(), { agents, live: [] })
  }

  /** Nothing here can read the room yet. Once an agent with a key is in it, the next look will. */
  enter(): void {
    const { name, keys } = this.subject
    const own = this.#members.filter((member) => keys.has(member))
    for (const member of own) this.#invite(member, [member])
    if (own.length > 0) return
    this.plan.notes.push(`${name} was not checked: no member's key is on this machine. To check it, ${GATEWAY_LOGIN}.`)
  }

  update(room: RoomState, detail: RoomDetail): void {
    const { name, spec } = this.subject
    if (room.archived) {
      this.#leave(`${name} is archived, so people do not see it. Unarchive it in the gateway, and bootstrap again.`)
      return
    }
    const by = this.#actors(detail.agents)
    this.#admit(detail.agents, detail.listeners)
    this.#fields(room, detail, by)
    this.#people(detail, by)
    this.#roles(detail)
    if (room.documents) this.#documents(room.documents, detail)
    else
      this.plan.notes.push(
        `The documents of ${name} were not checked, since that would disturb a running agent. To check them, ${GATEWAY_LOGIN}.`,
      )
    const extra = [
      ...detail.agents.filter((agent) => !spec.agents.includes(agent)),
      ...[...detail.roles.keys()].filter((role) => !Object.hasOwn(spec.roles, role)).map((role) => `the role ${role}`),
    ]
    if (extra.length > 0) this.plan.notes.push(`${name} also has ${extra.join(', ')}. Bootstrap removes nothing.`)
  }

  #fields(room: RoomState, detail: RoomDetail, by: Actor[]): void {
    const { name, spec } = this.subject
    const instructions = this.#instructions(detail.instructions, [...detail.agents, ...this.#members])
    const wanted = {
      name,
      description: detail.description === undefined ? undefined : spec.description,
      instructions,
      visibility: detail.visibility && spec.visibility,
    }
    const edits = editsBetween(
      { ...detail, name: room.name, visibility: describeVisibility(detail.visibility) },
      { ...wanted, visibility: describeVisibility(wanted.visibility) },
    )
    const changes: RoomChanges = Object.fromEntries(Object.entries(wanted).filter(([field]) => field in edits))
    if (Object.keys(edits).length > 0) this.#add(`room ${name}`, false, edits, { action: 'update', changes }, by)
    if (spec.visibility && !detail.visibility) {
      this.plan.notes.push(`Only the gateway shows the visibility of ${name}. To check or change it, ${GATEWAY_LOGIN}.`)
    }
  }

  #people(detail: RoomDetail, by: Actor[]): void {
    const { name, spec, keys, state } = this.subject
    const bridge = bridgeFor(state, name, spec)
    // Moving a room to another bridge would leave its people behind in the old channel.
    if (bridge && detail.bridgeId && detail.bridgeId !== bridge.id && spec.bridge !== 'default') {
      this.#leave(
        `${name} is on another chat app than ${bridge.name}, and moving it would strand its people. Move it by hand.`,
      )
    } else if (bridge && !detail.bridgeId) {
      const member = [...detail.agents, ...this.#members].find((agent) => keys.has(agent))
      if (!this.#isUsable(bridge, member)) return
      const action = {
        action: 'bridge',
        bridgeId: bridge.id,
        visibility: spec.visibility ?? detail.visibility,
      } as const
      if (member)
        this.#add(
          `bridge of ${name}`,
          true,
          { bridge: { to: bridge.name } },
          action,
          [member],
          "Only a key of the room's owner or of an admin can do this. Link it to a channel in Switch Console.",
        )
      else
        this.#leave(
          `${name} is on no chat app, and only a member can put it on one. Bootstrap where a member's key is.`,
        )
    } else if (!detail.bridgeId) this.#noteNoDefaultBridge()
    const present = detail.users?.map((user) => user.toLowerCase())
    const users = spec.users.filter((user) => present && !present.includes(user.toLowerCase()))
    if (users.length === 0) return
    if (bridge || detail.bridgeId) {
      for (const user of users) this.#add(`user ${user} in ${name}`, true, {}, { action: 'add-users', user }, by)
    } else
      this.#leave(`${users.join(', ')} cannot join ${name}: the server has no chat app. Connect one in the gateway.`)
  }

  #roles(detail: RoomDetail): void {
    const { name: room, spec, state, keys } = this.subject
    const by = actorsAmong(state, keys, idleMembers(detail, keys))
    for (const [name, role] of Object.entries(spec.roles)) {
      const current = detail.roles.get(name)
      const edits = editsBetween(current, role)
      if (Object.keys(edits).length === 0) continue
      const action = { action: 'role', name, role, isNew: !current } as const
      if (by.length > 0) this.#add(`role ${name} in ${room}`, !current, edits, action, by)
      else
        this.#leave(
          `The role ${name} in ${room} differs, and writing it with a running agent's key would disturb that agent. Either ${GATEWAY_LOGIN}, or stop one member ${STOP_IT}.`,
        )
    }
  }

  #documents(existing: NonNullable<RoomState['documents']>, detail: Pick<RoomDetail, 'agents' | 'live'>): void {
    const { name: room, spec, state, keys } = this.subject
    const idle = idleMembers(detail, keys)
    for (const [name, document] of Object.entries(spec.documents)) {
      const current = existing.get(name)
      const edits = editsBetween(current, document)
      if (current && Object.keys(edits).length === 0) continue
      const by = current ? idle.find((agent) => agent === current.creator) : idle[0]
      const title = `document ${name} in ${room}`
      const action = { action: 'document', name, document, id: current?.id } as const
      // The gateway cannot create a room's own document. Before 0.32 it lets an admin or the creator's owner edit one.
      const mayGatewayEdit = !isSince(state.version, 32)
      if (by || (current && state.gateway && mayGatewayEdit)) this.#add(title, !current, edits, action, [by])
      else if (current) {
        const creator = current.creator ?? 'which is not in the manifest'
        const go = mayGatewayEdit ? `Either ${GATEWAY_LOGIN}, or go` : 'The gateway cannot. Go'
        this.#leave(
          `The ${title} differs, and among agents only its creator, ${creator}, can edit it. ${go} where its key is, stop it ${STOP_IT}.`,
        )
      } else
        this.#leave(
          `The ${title} is missing, and only a member can create it. Where a member's key is, stop that agent ${STOP_IT}.`,
        )
    }
  }

  /** The manifest's text, or else the room's own, with the roster after it. */
  #instructions(current: string, members: string[]): string {
    const { manifest, name, spec } = this.subject
    const published = readRoster(current)
    return withRoster(spec.instructions ?? published.instructions, rosterFor(manifest, name, published.groups, members))
  }

  /** Whether `by` can be given a channel for the room. If not, that is left to do, and the agents get their room. */
  #isUsable(bridge: Bridge, by: Actor): boolean {
    const { state, name, spec } = this.subject
    const obstacle = obstacleOn(bridge, state, name, spec, by)
    if (obstacle) this.#leave(obstacle)
    return !obstacle
  }

  #noteNoDefaultBridge(): void {
    const { name, spec, state } = this.subject
    if (spec.bridge === undefined || state.isBlind) return
    const names = state.bridges.map((bridge) => bridge.name).join(', ')
    const cause = names
      ? `none of the server's is its default. Write one of ${names} as its bridge`
      : 'the server has none. Connect one in the gateway'
    this.plan.notes.push(`${name} is on no chat app, since ${cause}, and bootstrap again.`)
  }

  /** Adds the members and listeners that the room lacks. */
  #admit(agents: string[], listeners: string[] | undefined): void {
    for (const member of this.#members.filter((agent) => !agents.includes(agent))) {
      this.#invite(member, this.#actors([...agents, member]))
    }
    for (const member of this.#listeners.filter((agent) => listeners && !listeners.includes(agent))) {
      const title = `join events in ${this.subject.name} for ${member}`
      this.#add(title, true, {}, { action: 'listen', member }, this.#actors([...agents, member]))
    }
  }

  #invite(member: string, by: Actor[]): void {
    const { name, state } = this.subject
    this.#add(
      `member ${member} of ${name}`,
      true,
      {},
      { action: 'invite', member },
      by,
      invitationAdvice(state, [member]),
    )
  }

  #actors(agents: string[]): Actor[] {
    return actorsAmong(this.subject.state, this.subject.keys, agents)
  }

  #add(
    title: string,
    adds: boolean,
    edits: Record<string, Edit>,
    action: RoomAction,
    by: Actor[],
    ifForbidden = OWNER_OR_ADMIN,
  ): void {
    this.plan.steps.push({ ...action, room: this.subject.name, by, title, adds, edits, ifForbidden })
  }

  #leave(sentence: string): void {
    this.plan.left.push(sentence)
  }
}
