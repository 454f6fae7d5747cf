import type { Clock } from '../../framework/base/clock.ts'
import { SwitchClient } from '../../framework/switch/client.ts'
import { registerAgent } from '../../framework/switch/register.ts'
import type { Network } from '../../framework/switch/wire/network.ts'
import { SwitchError } from '../../framework/switch/wire/refusals.ts'
import type { Gateway } from '../../rooms/bootstrap/gateway.ts'
import { KeyDoor } from '../../rooms/bootstrap/key-door.ts'
import type { Bridge } from '../../rooms/bootstrap/state.ts'

const DESCRIPTION = 'Made by switch-agents check --deep. Safe to delete.'
export const ROLE = 'checker'
export const ROLE_INSTRUCTIONS = 'Hold this role for a few seconds.'

export interface Names {
  room: string
  /** The room in the chat app, which is made only if the person asks for it. */
  chatRoom: string
  caller: string
  helper: string
}

export function scratchNames(runId: string): Names {
  const room = `check-${runId}`
  return { room, chatRoom: `${room}-chat`, caller: `${room}-caller`, helper: `${room}-helper` }
}

export interface Link {
  server: string
  clock: Clock
  network: Network
  onWarning?: (message: string) => void
}

export interface ScratchAgent {
  name: string
  id: string
  key: string
  door: KeyDoor
}

/** What this run has made on the server. An entry with no value was asked for, and the answer was lost. */
export class Scratch {
  readonly agents = new Map<string, ScratchAgent | undefined>()
  /** Ids by name. */
  readonly rooms = new Map<string, string | undefined>()
  /** The run's own words, which a report may show. */
  readonly texts = new Set([DESCRIPTION, ROLE, ROLE_INSTRUCTIONS])
  gateway: Gateway | undefined
  /** The gateway login has let anyone address both agents. */
  isOpened = false

  constructor(
    readonly link: Link,
    readonly names: Names,
    private readonly registrationToken: string,
  ) {}

  get doors(): KeyDoor[] {
    return [...this.agents.values()].flatMap((agent) => agent?.door ?? [])
  }

  register(name: string): Promise<ScratchAgent> {
    return noted(this.agents, name, () => this.newKey(name, false))
  }

  async newKey(name: string, overwrite: boolean): Promise<ScratchAgent> {
    const { link, registrationToken } = this
    const { id, apiKey } = await registerAgent({
      ...link,
      registrationToken,
      name,
      description: DESCRIPTION,
      overwrite,
    })
    return { name, id, key: apiKey, door: new KeyDoor(new SwitchClient({ ...link, key: apiKey, agentId: id })) }
  }

  async openToAnyone(gateway: Gateway): Promise<void> {
    for (const name of this.agents.keys()) await gateway.setAddressing(name, 'anyone')
    this.isOpened = true
  }

  /** A login may delete the rooms that it made, but newer servers let it add only agents that admit it. */
  makeRoom(name: string, maker: ScratchAgent, bridge?: Bridge): Promise<string> {
    const door = (this.isOpened && this.gateway) || maker.door
    return noted(this.rooms, name, () =>
      door.createRoom(name, {
        description: DESCRIPTION,
        instructions: '',
        agents: [...this.agents.keys()],
        users: [],
        listeners: [],
        roles: { [ROLE]: { exclusive: true, instructions: ROLE_INSTRUCTIONS } },
        bridge,
      }),
    )
  }
}

/** Notes the name before asking, and forgets it only if Switch is sure to have made nothing. */
async function noted<T>(made: Map<string, T | undefined>, name: string, make: () => Promise<T>): Promise<T> {
  made.set(name, undefined)
  try {
    const value = await make()
    made.set(name, value)
    return value
  } catch (error) {
    const wasRefused = error instanceof SwitchError && !error.uncertain && (error.status ?? 400) >= 400
    if (wasRefused) made.delete(name)
    throw error
  }
}
