import { z } from 'zod'
import { ConfigError } from '../framework/base/errors.ts'
import { parseJson } from '../framework/switch/wire/refusals.ts'
import { AGENT_NAME, Server } from './manifest/schema.ts'

export const INVITATION_PREFIX = 'switch-invitation-'
const VERSION = 1

const Invitation = z.object({
  server: Server,
  name: z.string().regex(AGENT_NAME),
  id: z.string(),
  apiKey: z.string(),
  /** The ids of the agent's rooms, by name. */
  rooms: z.record(z.string(), z.string()),
  /** The agent's entry as the manifest has it, with no variable filled in. */
  entry: z.record(z.string(), z.unknown()),
})
export type Invitation = z.output<typeof Invitation>

/** One word that survives chat apps and mail. It is encoded, not encrypted. */
export function packInvitation(invitation: Invitation): string {
  return `${INVITATION_PREFIX}${VERSION}.${Buffer.from(JSON.stringify(invitation)).toString('base64url')}`
}

export function unpackInvitation(text: string): Invitation {
  // Mail wraps long lines, and people copy the quotes around them.
  const [, version, body = ''] =
    new RegExp(`${INVITATION_PREFIX}(\\d+)\\.([\\w-]*)`).exec(text.replace(/[\s>]/g, '')) ?? []
  if (Number(version) > VERSION) {
    throw new ConfigError('bad_invitation', 'This invitation is from a newer switch-agents.', 'Upgrade switch-agents.')
  }
  const { data } = Invitation.safeParse(parseJson(Buffer.from(body, 'base64url').toString()))
  if (data) return data
  const reason = version ? 'The invitation is cut short or damaged.' : 'That is not an invitation.'
  throw new ConfigError(
    'bad_invitation',
    reason,
    `Copy all of it and nothing else; it starts with "${INVITATION_PREFIX}".`,
  )
}

export function isLoopback(server: string): boolean {
  return /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(new URL(server).hostname)
}
