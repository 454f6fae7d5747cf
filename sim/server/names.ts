import { BlockList, isIP } from 'node:net'
import type { Agent } from './model.ts'
import { Refusal } from './wire.ts'
import type { SwitchWorld } from './world.ts'

const RESERVED = ['all', 'channel', 'everyone', 'here']
const LONGEST_DISPLAY_NAME = 64
const LONGEST_ICON_URL = 2_048
const PRIVATE_NETWORKS = [
  ...['0.0.0.0/8', '10.0.0.0/8', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16', '224.0.0.0/3'],
  ...['::/127', 'fc00::/7', 'fe80::/10', 'ff00::/8'],
]

export function checkNotReserved({ traits }: SwitchWorld, kind: string, name: string): void {
  if (traits.reservedMentions && RESERVED.includes(name.toLowerCase())) {
    throw new Refusal(400, `${kind} '${name}' is reserved for room-wide mentions.`)
  }
}

/** `taken` holds the room's agent names, role names and other agents' aliases. */
export function checkAlias(world: SwitchWorld, alias: string, taken: string[]): void {
  if (!/^[\w.-]+$/.test(alias))
    throw new Refusal(400, `Invalid alias '${alias}': use letters, digits, '.', '-' and '_'.`)
  checkNotReserved(world, 'Alias', alias)
  if (taken.some((name) => name.toLowerCase() === alias.toLowerCase())) {
    throw new Refusal(400, `Alias '${alias}' clashes with an agent, a role or another alias in this room.`)
  }
}

/** A blank one means none. */
export function displayNameFrom(given: string | null | undefined): Agent['displayName'] {
  const name = given?.trim() ?? ''
  if ([...name].length > LONGEST_DISPLAY_NAME || /[\p{Cc}\p{Zl}\p{Zp}]/u.test(name)) {
    throw new Refusal(400, `Invalid agent display name: must be one line of at most ${LONGEST_DISPLAY_NAME} characters`)
  }
  return name || null
}

function isPrivateHost(hostname: string): boolean {
  const family = (address: string): 'ipv4' | 'ipv6' => (address.includes(':') ? 'ipv6' : 'ipv4')
  const host = hostname.replace(/^\[|\]$/g, '')
  if (!isIP(host)) return /^(localhost(\.localdomain)?|ip6-(localhost|loopback))$/.test(host)
  const networks = new BlockList()
  for (const [address = '', bits] of PRIVATE_NETWORKS.map((network) => network.split('/'))) {
    networks.addSubnet(address, Number(bits), family(address))
  }
  return networks.check(host, family(host))
}

/** A blank one means none. The stand-in never fetches it. */
export function iconUrlFrom(given: string | null | undefined): Agent['iconUrl'] {
  const text = given?.trim()
  if (!text) return null
  const isWellFormed = text.length <= LONGEST_ICON_URL && !/[\s\p{Cc}]/u.test(text) && URL.canParse(text)
  const url = isWellFormed ? new URL(text) : undefined
  if (url?.protocol !== 'https:' || url.username || url.password || isPrivateHost(url.hostname)) {
    throw new Refusal(400, 'Invalid agent icon URL: must use https and a public host, with no credentials')
  }
  return text
}
