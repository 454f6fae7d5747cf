export interface Sender {
  /** What to trust: names shown in chat are not identities. */
  id: string
  name: string
  /** An agent, whose name is unique among agents; otherwise a person, or Switch's own voice. */
  isAgent: boolean
}

/** The account through which Switch speaks in a chat app. Its bridge brings it back in as a user. */
export const SWITCH_BOT = 'switch-admin'

// The admin, the resource manager, a bridge, and any other client of which a server has just one.
const SYSTEM_CLIENT = /^@switch-(admin-|bridge-|resource-manager[-:]|[a-z]+:)/
const BOT_PUPPET = /^@switch-[a-z]+-[0-9a-f-]{36}-switch-admin:/

// A bridge's puppet is `@switch-<app>-…`, so no person can have an agent's prefix.
export function toSender(id: string, name: string | undefined): Sender {
  return { id, name: name ?? id, isAgent: id.startsWith('@switch-agent-') }
}

/** Neither an agent nor a part of Switch, such as the voice that posts its warnings or a bridge that joins a room. */
export function isPerson({ id, name, isAgent }: Sender): boolean {
  return !isAgent && name !== SWITCH_BOT && !SYSTEM_CLIENT.test(id) && !BOT_PUPPET.test(id)
}
