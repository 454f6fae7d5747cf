import { sleep } from '../../framework/base/clock.ts'
import type { SwitchClient } from '../../framework/switch/client.ts'
import { SwitchError } from '../../framework/switch/wire/refusals.ts'
import type { Access } from './access.ts'
import type { Gateway } from './gateway.ts'
import type { Step } from './state.ts'

const PROBES = 6

export async function apply(access: Access, step: Step): Promise<unknown> {
  if (step.action === 'register') return access.register(step.agent, step.profile, step.replace)
  if (step.action === 'describe') return access.door(step.agent).describe(step.description)
  if (step.action === 'profile') return gatewayOf(access).setProfile(step.agent, step.field, step.value)
  if (step.action === 'address') return gatewayOf(access).setAddressing(step.agent, step.addressing)
  const [by, ...others] = step.by
  return applyAs(access, step, by).catch((error) => {
    if (others.length === 0 || !isForbidden(error)) throw error
    return apply(access, { ...step, by: others })
  })
}

async function applyAs(access: Access, step: Extract<Step, { room: string }>, by = ''): Promise<unknown> {
  const { home } = access.site
  const door = by ? access.door(by) : gatewayOf(access)
  const room = home.credentials().rooms[step.room]?.id ?? ''
  switch (step.action) {
    case 'create':
      return access.recorded('rooms', step.room, async () => {
        const id = await door.createRoom(step.room, step.content)
        home.updateCredentials(({ rooms }) => Object.assign(rooms, { [step.room]: { id } }))
      })
    case 'update':
      return door.updateRoom(room, step.changes)
    case 'bridge':
      return access.door(by).setBridge(room, step.bridgeId, step.visibility)
    case 'invite':
      return door.invite(room, step.member)
    case 'listen':
      return door.listen(room, [step.member])
    case 'add-users':
      // Switch matches names exactly and skips those that it does not know. Most chat apps keep them in lower case.
      return door.addUsers(room, [...new Set([step.user, step.user.toLowerCase()])])
    case 'role':
      return door.writeRole(room, step.name, step.role, step.isNew)
    case 'document': {
      if (!by) return gatewayOf(access).editDocument(step.id ?? '', step.document)
      const { client } = access.door(by)
      if (!step.id) await untilDocumentsAnswer(access, client, room)
      return client.writeDocument(room, { name: step.name, ...step.document }, step.id)
    }
  }
}

/** MCP has no status, so there the words decide. */
export function isForbidden(error: unknown): boolean {
  if (!(error instanceof SwitchError)) return false
  return (
    error.code === 'forbidden' ||
    (error.code === 'refused' && /not authorized|only .*\b(owner|admin)/i.test(error.reason))
  )
}

function gatewayOf({ gateway }: Access): Gateway {
  if (gateway) return gateway
  throw new SwitchError('forbidden', 'This change needs the gateway.', 'Give a gateway login.')
}

/**
 * Switch's document service joins a new room in its own time, and a request sent before that hangs for 30 seconds.
 * Loading no documents takes the same path, and is safe to give up on.
 */
async function untilDocumentsAnswer({ clock }: Access, client: SwitchClient, room: string): Promise<void> {
  for (let tries = 1; tries <= PROBES; tries++) {
    try {
      await client.call('load_internal_documents', { ids: [] }, { room, timeout: tries * 1_000 })
      return
    } catch {
      await sleep(clock, 250)
    }
  }
}
