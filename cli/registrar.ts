import type { AgentOptions } from '../framework/api/options.ts'
import { messageOf } from '../framework/base/errors.ts'
import type { Logger } from '../framework/base/log.ts'
import { registerAgent } from '../framework/switch/register.ts'
import { Http } from '../framework/switch/wire/http.ts'
import { Gateway } from '../rooms/bootstrap/gateway.ts'
import type { Project } from '../rooms/project.ts'

/** Lets plugins register agents without seeing the token. With `isOpen` and a gateway login, anyone may mention those. */
export function registrarFor(
  { server, secrets }: Pick<Project, 'server' | 'secrets'>,
  isOpen: boolean,
  log: Logger,
): AgentOptions['register'] {
  const { registrationToken, gateway: login } = secrets
  if (!registrationToken) return undefined
  return async ({ name, description }) => {
    const agent = await registerAgent({ server, registrationToken, name, description })
    try {
      if (isOpen && login) await (await Gateway.login(new Http({ server }), login)).setAddressing(name, 'anyone')
    } catch (error) {
      // The key exists nowhere else, so it is returned all the same.
      log.warn({ registered: name }, `It may answer only its owner. ${messageOf(error)}`)
    }
    return agent
  }
}
