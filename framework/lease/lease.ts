import { sleep } from '../clock.ts'
import { milliseconds } from '../duration.ts'
import { ConfigError, messageOf } from '../errors.ts'
import { groupIn, whenOnline } from '../ledger/group.ts'
import { Listeners } from '../listeners.ts'
import type { Services } from '../runtime/services.ts'
import { SwitchError } from '../switch/refusals.ts'
import { parseLeaseLine } from './lines.ts'
import { Member } from './member.ts'
import type { LeasePort, OpenClaims } from './port.ts'
import { RoleFollower } from './role.ts'
import type { Grant, Lease, LeaseOptions } from './types.ts'

const DEFAULT_TTL = 6_000
const SHORTEST_TTL = 100
const RETRY_WORK_AFTER = 5_000

/** The agent's part in the lease `name` of `room`. Call it once for each: two would drop each other's claims. */
export function createLease(
  services: Services,
  room: string,
  name: string,
  options: LeaseOptions = {},
  stopping = services.signal,
): Lease {
  const { role, rank } = options
  const ttl = milliseconds(options.ttl ?? DEFAULT_TTL)
  if (ttl < SHORTEST_TTL) {
    const reason = `The lease "${name}" has a ttl of ${ttl} ms, too short to answer a challenge in.`
    throw new ConfigError('bad_ttl', reason, "Write it with its unit, as in '6s', or leave it out.")
  }
  const changes = new Listeners((error) => services.log.error({ err: error, lease: name }, 'a lease listener failed'))
  const member = new Member(
    portOf(services, room, name, ttl, options, () => follower?.recheck()),
    {
      lease: name,
      ttl,
      mode: role ? (role.watch ? 'watch' : 'take') : 'none',
      rank: () => {
        const value = rank?.() ?? 0
        return Number.isFinite(value) ? value : Number.MAX_SAFE_INTEGER
      },
      changed: () => {
        follower?.follow()
        changes.emit()
      },
    },
  )
  const follower: RoleFollower | undefined =
    role && !role.watch
      ? new RoleFollower(
          services,
          services.role(role.room, role.name),
          ttl / 3,
          () => member.held,
          () => changes.emit(),
        )
      : undefined

  services.onMessages(room, (messages) => {
    if (messages.some(({ sender, text }) => sender.isAgent && parseLeaseLine(text, name))) member.prompt()
  })
  services.onGap(room, () => member.prompt())
  services.onConnection((online) => {
    if (!online) return member.lostTouch()
    member.prompt()
    follower?.recheck()
  })
  let running: Promise<void> | undefined
  void whenOnline(services).then(() => {
    running = member.run()
    void follower?.run()
  })
  services.signal.addEventListener('abort', () => member.halt())
  services.onStop(async () => {
    const leaving = member.stop()
    if (running && services.online) await Promise.allSettled([leaving, running, follower?.settle()])
  })

  /** Rejects only when the agent stops. */
  async function serve(work: (grant: Grant) => unknown): Promise<void> {
    while (!stopping.aborted) {
      const grant = await member.acquire(stopping)
      const { signal } = grant
      try {
        await work(grant)
        if (!signal.aborted) await new Promise((ended) => signal.addEventListener('abort', ended))
      } catch (error) {
        if (signal.aborted || stopping.aborted) continue
        services.log.warn({ lease: name }, `will try the lease's work again: ${messageOf(error)}`)
        await sleep(services.clock, RETRY_WORK_AFTER, stopping)
      }
    }
  }

  return {
    get held() {
      return member.held
    },
    get holder() {
      return member.holder
    },
    get instructions() {
      return follower?.instructions
    },
    acquire: ({ signal } = {}) => member.acquire(signal),
    whileHeld: (work) => void serve(work).catch(() => {}),
    onChange: (listener) => changes.add(listener),
  }
}

function portOf(
  services: Services,
  room: string,
  name: string,
  ttl: number,
  { role }: LeaseOptions,
  onListed: () => void,
): LeasePort {
  const { client, clock, random } = services
  const log = services.log.child({ room, lease: name })
  const group = groupIn(services, room)
  const stored = services.values('leases')
  const key = JSON.stringify([room, name])
  const timeout = Math.max(ttl, DEFAULT_TTL)
  let lastWarning: string | undefined
  return {
    self: services.name,
    clock,
    random,
    async post(body) {
      await client.post(await services.roomId(room), body, { timeout })
    },
    read: async (limit) => client.history(await services.roomId(room), { limit, timeout: timeout + 10 * limit }),
    isMember: (agent) => group.has(agent),
    refreshMembers: () => group.refresh(),
    loadClaims: () => stored.get<OpenClaims>(key) ?? {},
    saveClaims: (claims) => stored.set(key, claims),
    async roleHolders() {
      if (!role) return undefined
      try {
        const holders = await client.roleHolders(await services.roomId(role.room), role.name, { timeout })
        if (holders.includes(services.name)) onListed()
        return holders
      } catch (error) {
        if (error instanceof SwitchError && error.transient) throw error
        this.failed(error)
        return undefined
      }
    },
    failed(error) {
      if (services.signal.aborted) return
      const message = messageOf(error)
      const isRoutine = (error instanceof SwitchError && error.transient) || message === lastWarning
      if (!isRoutine) lastWarning = message
      log[isRoutine ? 'debug' : 'warn'](message)
    },
  }
}
