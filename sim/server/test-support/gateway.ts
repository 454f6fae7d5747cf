import { inProcessNetwork } from '../../in-process.ts'
import type { StandIn } from '../index.ts'
import { rawClient } from './client.ts'
import type { Json } from './recording.ts'

const PROFILE = {
  connection_model: 'always_on',
  message_exchange: true,
  pre_invocation_mediation: [],
  post_invocation_mediation: [],
  event_reporting: [],
  task_protocol: { can_delegate: false, can_accept: false },
}

/** The admin, logged in at the gateway by hand. It keeps the newest cookie. */
export async function rawGateway(standIn: StandIn) {
  const network = inProcessNetwork(standIn)
  let cookie = ''

  async function send(line: string, json?: object, extra = {}) {
    const [method = '', path] = line.split(' ')
    const request = { method, url: `http://stand-in${path}`, headers: { cookie, ...extra }, body: JSON.stringify(json) }
    const { status, headers, body } = await network.request({ ...request, signal: new AbortController().signal })
    cookie = String(headers['set-cookie'] ?? cookie).split(';')[0] as string
    let text = ''
    for await (const chunk of body) text += chunk
    return { status, headers, body: JSON.parse(text) as Json }
  }

  const call = (line: string, json?: object, extra = {}) => send(line.replace(' ', ' /gateway'), json, extra)

  /** Registers with the server's token, unless given another. */
  async function register(name: string, fields = {}, token = standIn.registrationToken) {
    const details = { name, description: name, connector_type: 'custom', integration_profile: PROFILE, ...fields }
    const { status, body } = await send('POST /agents', details, { authorization: `Bearer ${token}` })
    return { status, ...rawClient(standIn, { id: body.id, apiKey: body.api_key }) }
  }

  await call('POST /auth/login', standIn.gatewayLogin)
  return { call, register }
}
