import { z } from 'zod'
import { hasCode } from '../base/errors.ts'
import { Http, type HttpOptions } from './wire/http.ts'
import { SwitchError } from './wire/refusals.ts'

export interface Registration extends Omit<HttpOptions, 'key'> {
  registrationToken: string
  name: string
  description: string
  /** A server that is too old for these two ignores them. Left out, an earlier one is kept. */
  displayName?: string
  icon?: string
  /** Replace the key of an agent that already has this name. Its old key stops working at once. */
  overwrite?: boolean
}

// Only `always_on` counts as online while it polls. Tasks and commands reach only agents that declare them.
const PROFILE = {
  connection_model: 'always_on',
  message_exchange: true,
  pre_invocation_mediation: [],
  post_invocation_mediation: [],
  event_reporting: [],
  task_protocol: { can_delegate: true, can_accept: true },
  command_capabilities: { reset: 'always', compact: 'always', interrupt: 'always' },
}

export async function registerAgent(registration: Registration): Promise<{ id: string; apiKey: string }> {
  const { registrationToken, name, description, displayName, icon, overwrite = false, ...connection } = registration
  const json = {
    name,
    description,
    display_name: displayName,
    icon_url: icon,
    connector_type: 'custom',
    integration_profile: PROFILE,
    overwrite,
  }
  try {
    const http = new Http({ ...connection, key: registrationToken })
    const answer = z.object({ id: z.string(), api_key: z.string() })
    const { id, api_key } = await http.json('POST', '/agents', answer, { json, timeout: 60_000 })
    return { id, apiKey: api_key }
  } catch (error) {
    if (hasCode(error, 'conflict') && overwrite) {
      const reason = `${name} belongs to another account than the registration token does.`
      throw new SwitchError('conflict', reason, "Set SWITCH_REGISTRATION_TOKEN to a key of that agent's owner.")
    }
    if (hasCode(error, 'conflict')) {
      throw new SwitchError('conflict', `The name ${name} is taken on this server.`, 'Choose another name.')
    }
    throw aboutToken(error)
  }
}

/** Registers nothing: Switch checks the token first, and then refuses the empty request. */
export async function checkRegistrationToken({
  registrationToken,
  ...connection
}: Omit<Registration, 'name' | 'description'>): Promise<void> {
  await new Http({ ...connection, key: registrationToken }).request('POST', '/agents', { json: {} }).catch((error) => {
    if (error.status !== 422) throw aboutToken(error)
  })
}

function aboutToken(error: unknown): unknown {
  if (!hasCode(error, 'unauthorized')) return error
  const fix =
    "Set SWITCH_REGISTRATION_TOKEN to the server's token, or to a key from the gateway's API keys page that has not expired."
  return new SwitchError('unauthorized', 'Switch refused the registration token.', fix)
}
