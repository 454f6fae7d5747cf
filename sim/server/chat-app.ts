import type { Bridge, Entry, Human, Room, User } from './model.ts'
import { Invalid } from './wire.ts'
import type { SwitchWorld } from './world.ts'

// The stand-in's chat app is Mattermost, as seen through Switch's adapter for it.

export const CHAT_APP = 'mattermost'
/** Mattermost refuses a longer post. The adapter neither splits it nor says so. */
const LONGEST_POST = 16_383
const ROOM_WIDE_MENTION = /(?<![\w@])@(all|channel|here)[._-]*(?![\w.-])/i

function newBridge(world: SwitchWorld, name: string): Bridge {
  const isDefault = world.bridges.length === 0
  const label = name.toLowerCase().replace(/[^a-z0-9._=-]/g, '-')
  const sender = `@switch-bridge-${CHAT_APP}-${label.slice(0, 16)}-${world.hex().slice(-8)}:localhost`
  const client = { kind: 'platform', name: `bridge-${CHAT_APP}-${name}`, sender } as const
  return { id: isDefault ? world.chatAppId : world.uuid(), name, isDefault, client, running: true, channels: 'any' }
}

export function connectBridge(world: SwitchWorld, name: string, options: Partial<Bridge>): Bridge {
  const bridge = world.bridges.find((each) => each.name === name) ?? newBridge(world, name)
  if (!world.bridges.includes(bridge)) world.bridges.push(bridge)
  return Object.assign(bridge, options)
}

/** Refuses a room for which no channel can be made. */
export function checkChannel(
  world: SwitchWorld,
  { bridge, channelType, owner }: Pick<Room, 'bridge' | 'channelType' | 'owner'>,
): void {
  if (!bridge) return
  if (!bridge.running) throw new Invalid(`Bridge not running: ${bridge.id}`)
  if (bridge.channels === 'none')
    throw new Invalid(`Creating channels is turned off for the '${bridge.name}' connection.`)
  if (channelType !== 'channel_private') return
  const isLinked = [...world.people.values()].some(({ user, inConsole }) => user === owner && !inConsole)
  if (bridge.channels === 'public' || (bridge.channels === 'linked' && !isLinked)) {
    throw new Invalid(`A private channel cannot be made on '${bridge.name}'.`)
  }
}

function personWith(world: SwitchWorld, account: string, name: string, newSender: () => string): Human {
  const known = [...world.people.values()].find((person) => person.account === account || person.sender === account)
  if (known) return Object.assign(known, { name })
  const person: Human = { kind: 'person', id: world.uuid(), account, name, sender: newSender() }
  world.people.set(person.sender, person)
  return person
}

/** `account` is a user name in the chat app, or a whole sender id. */
export function chatAccount(world: SwitchWorld, account: string, name: string): Human {
  if (account.startsWith('@')) {
    const person = personWith(world, account, name, () => account)
    // `@ada:stand-in` is the user ada, unless that name is taken.
    const [, user] = /^@(.+):stand-in$/.exec(account) ?? []
    if (user && ![...world.people.values()].some((other) => other.account === user)) person.account = user
    return person
  }
  const username = account.toLowerCase()
  return personWith(world, username, name, () => {
    const local = `@switch-${CHAT_APP}-${world.chatAppId}-${username.replace(/[^a-z0-9_-]/g, '-').replace(/^-+|-+$/g, '')}`
    // A test may pick names that differ only in what is replaced.
    return `${local}${world.people.has(`${local}:localhost`) ? world.people.size : ''}:localhost`
  })
}

/** A user who chats from Switch Console. No list of a room's people has them. */
export function consoleMember(world: SwitchWorld, user: User, name = user.name): Human {
  const sender = `@switch-member-${user.id}:localhost`
  return Object.assign(chatAccount(world, sender, name), { user, inConsole: true })
}

export const chatPeople = (room: Room): Human[] => [...room.people].filter((person) => !person.inConsole)

/** The bot that posts Switch's notices. The adapter takes it for a person. */
export const adminBot = (world: SwitchWorld): Human => chatAccount(world, 'switch-admin', 'switch-admin')

export function isShown(room: Room, { from, body }: Entry): boolean {
  if (from.kind === 'person' || body.length <= LONGEST_POST || [...body].length <= LONGEST_POST) return true
  return !room.bridge && chatPeople(room).length === 0
}

export function pingsRoom(world: SwitchWorld, room: Room, entry: Entry): boolean {
  const isDefused = world.traits.reservedMentions && entry.from.kind !== 'person'
  return isShown(room, entry) && (isDefused ? entry.pagesRoom === true : ROOM_WIDE_MENTION.test(entry.body))
}
