import type { Role } from '../api/room.ts'
import { age, type Stamp, sleep, stamp } from '../base/clock.ts'
import type { Directory } from './directory.ts'
import type { Needs } from './needs.ts'

interface Held {
  room: string
  name: string
  renewedAt: Stamp
  /** The connection on which Switch last confirmed a role that belongs to a placed session, and when. */
  confirmed?: { on: unknown; at: number }
}

/** Such a role needs no renewal, but someone may delete it. */
const CONFIRM_EVERY = 30_000

/** The one role that the agent can hold, and its renewals. */
export class Roles {
  #held: Held | undefined

  constructor(
    private readonly needs: Needs<'client' | 'clock' | 'connection' | 'name' | 'signal'>,
    private readonly directory: Directory,
    /** Switch frees a role after three renewals have been missed. */
    private readonly renewEvery = 2_000,
  ) {}

  heldIn(room: string): string | undefined {
    return this.#held?.room === room ? this.#held.name : undefined
  }

  role(room: string, name: string): Role {
    const { client, clock } = this.needs
    const isThis = (): boolean => this.#held?.name === name && this.#held.room === this.directory.find(room)
    const isFresh = (): boolean => this.#held !== undefined && age(clock, this.#held.renewedAt) < 3 * this.renewEvery
    const roomId = (): Promise<string> => this.directory.resolve(room)
    return {
      get held() {
        return isThis() && isFresh()
      },
      assume: async () => {
        const held: Held = { room: await roomId(), name, renewedAt: stamp(clock) }
        held.confirmed = { on: client.operations.connection, at: clock.monotonic() }
        const instructions = await client.assumeRole(held.room, name)
        this.#held = held
        void this.#renew(held)
        return instructions
      },
      release: async () => {
        // Switch releases whichever role the agent has, so another one is left alone.
        if (this.#held && !isThis()) return
        this.#held = undefined
        await client.releaseRole(await roomId())
      },
      holders: async () => client.roleHolders(await roomId(), name),
      instructions: async () => (await client.role(await roomId(), name)).instructions,
    }
  }

  async releaseAll(): Promise<void> {
    if (this.#held) await this.role(this.#held.room, this.#held.name).release()
  }

  /** A role taken in a placed session lasts as long as its connection, and a renewal would only say `false`. */
  async #isKept(held: Held): Promise<boolean> {
    const { client, clock, name } = this.needs
    const on = client.operations.connection
    if (!on) return client.renewRole()
    const at = clock.monotonic()
    if (held.confirmed?.on === on && at - held.confirmed.at < CONFIRM_EVERY) return true
    const holders = await client.roleHolders(held.room, held.name)
    held.confirmed = { on, at }
    return holders.includes(name)
  }

  async #renew(held: Held): Promise<void> {
    const { clock, connection, signal } = this.needs
    while (!signal.aborted) {
      await sleep(clock, this.renewEvery, signal).catch(() => {})
      if (this.#held !== held) return
      if (!connection.online) continue
      const askedAt = stamp(clock)
      const isHeld = await this.#isKept(held).catch(() => undefined)
      if (isHeld) held.renewedAt = askedAt
      if (isHeld === false && this.#held === held) this.#held = undefined
    }
  }
}
