// Listings hold other people's rooms, agents and words, and a newer server may put them anywhere.
// So everything is replaced unless a rule here lets it through.
import { parseJson } from '../../framework/switch/wire/refusals.ts'
import { WORDS } from './words.ts'

export interface RunWords {
  /** Names and texts that the run made up itself. */
  own: string[]
  /** Removed even where a rule would let them through. */
  secrets: string[]
}

const fields = (names: string): Set<string> => new Set(names.split(' '))

/** Fields whose value is one of the protocol's own terms. */
const TERMS = fields(
  'type event kind filter agent_type code method status state scope policy addressing command surface epoch channel_type sender_kind connector_type connection_model read_visibility write_visibility loc required client rooms room_groups users agents reset compact interrupt',
)
/** Fields in which the server explains a refusal. */
const PROSE = fields('detail msg reason remedy')
/** Fields whose keys, too, are chosen by people. */
const FREE_FORM = fields('metadata aliases agent_statuses target_statuses join_event_listeners security_config input')
const PLAIN_HEADERS = fields('accept content-type content-length retry-after')
const COUNTERS = fields('id start_from cursor timeout protocol protocol_accepts expected_generation')
const VERSIONS = fields('version jsonrpc protocolVersion')

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i
const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?$/
/** The starts of ids that say what kind of thing they name. */
const PREFIX = /^(@switch-(agent-|member-|admin)?|sw_|mxc:\/\/|switch-media:\/\/|room-(?=[\da-f]{8}-)|[$!@])/
const LONGEST_PROSE = 600
// Blanking a password such as `admin` wherever that word is the protocol's would give it away.
const SHORTEST_SECRET = 8

export class Redactor {
  readonly #own: Set<string>
  readonly #secrets: string[]
  readonly #placeholders = new Map<string, string>()

  constructor({ own, secrets }: RunWords) {
    this.#own = new Set(own)
    this.#secrets = secrets.filter(({ length }) => length >= SHORTEST_SECRET)
  }

  /** JSON with its shape kept: the same fields, lengths of lists and types. `path` is the fields that lead to it. */
  value(value: unknown, path: string[] = []): unknown {
    // A numbered placeholder would show that a password is the same as, say, the user's name.
    if (path.at(-1) === 'password') return '<secret>'
    const isFreeForm = path.some((field) => FREE_FORM.has(field))
    if (typeof value === 'string') return isFreeForm ? this.#hidden(value) : this.#text(value, path)
    if (typeof value === 'number') return !isFreeForm && isTerm(path.at(-1) ?? '') ? value : 0
    if (Array.isArray(value)) return value.map((item) => this.value(item, path))
    if (typeof value !== 'object' || value === null) return value
    // A failed MCP tool explains itself where any other gives its result.
    const inner = 'isError' in value && value.isError === true ? [...path, 'isError'] : path
    return Object.fromEntries(
      Object.entries(value).map(([field, item]) => [
        isFreeForm ? this.#hidden(field) : this.#field(field),
        this.value(item, [...inner, field]),
      ]),
    )
  }

  headers(headers: Record<string, unknown>): Record<string, string> {
    const shown = Object.entries(headers).map(([name, value]) => {
      const plain = PLAIN_HEADERS.has(name) && String(value).replace(/;.*/s, '')
      return [this.name(name), plain ? this.prose(plain) : this.#placeholder(String(value))]
    })
    return Object.fromEntries(shown)
  }

  /** A term, or a part of a path. It is kept whole or not at all. */
  name(text: string): string {
    return isTerm(text) && !this.#hasSecret(text) ? text : this.#hidden(text)
  }

  /** An explanation, with each word that is not on the list replaced. */
  prose(text: string): string {
    const safe = this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, '\0'), text).slice(0, LONGEST_PROSE)
    const word = /[^\s/,;()[\]{}"'`<>]+/g
    return safe.replace(word, (found) => {
      const [, core = '', stop] = /^(.*?)([.:?]*)$/s.exec(found) ?? []
      if (core.includes('\0')) return `<secret>${stop}`
      const isKept = /^(\d{1,4}|0\.\d{1,3}\.\d{1,3}|!reset)$/.test(core) || isTerm(core)
      return `${isKept ? core : this.#hidden(core)}${stop}`
    })
  }

  #text(text: string, path: string[]): unknown {
    const [field = '', parent] = [path.at(-1), path.at(-2)]
    if (TIME.test(text)) return text
    if (VERSIONS.has(field) && /^\d{1,4}([.-]\d{1,4}){1,2}$/.test(text)) return text
    if (COUNTERS.has(field) && /^(\d{1,16}|head)$/.test(text)) return text
    if (TERMS.has(field) || (field === 'name' && parent === 'params')) return this.name(text)
    if (PROSE.has(field) || (field === 'message' && (parent === 'detail' || parent === 'error')))
      return this.prose(text)
    if (field !== 'text' || parent !== 'content') return this.#hidden(text)
    if (path.includes('isError')) return this.prose(text)
    // MCP gives a result as JSON inside a text.
    const result = parseJson(text)
    return typeof result === 'object' ? JSON.stringify(this.value(result)) : this.#hidden(text)
  }

  /** A field that a newer server has added keeps those of its words that are known. */
  #field(field: string): string {
    if (field === 'agent-protocol' || field === 'gateway-api') return field
    if (!/^\w+$/.test(field) || this.#hasSecret(field)) return this.#hidden(field)
    return field.replace(/[^_]+/g, (part) => (isTerm(part) ? part : this.#placeholder(part)))
  }

  #hidden(text: string): string {
    if (text === '' || this.#own.has(text)) return text
    const prefix = PREFIX.exec(text)?.[0] ?? ''
    return prefix + this.#placeholder(text.slice(prefix.length))
  }

  #placeholder(text: string): string {
    const known =
      this.#placeholders.get(text) ?? `<${UUID.test(text) ? 'uuid' : 'text'} ${this.#placeholders.size + 1}>`
    this.#placeholders.set(text, known)
    return known
  }

  #hasSecret(text: string): boolean {
    return this.#secrets.some((secret) => text.includes(secret))
  }
}

/** Made only of listed words, as `next_cursor`, `session.reset` and `commandId` are. */
function isTerm(text: string): boolean {
  const words = text.split(/[-_./]|(?<=[a-z])(?=[A-Z])/)
  return text === '*' || words.every((word) => word === '' || WORDS.has(word.toLowerCase()))
}
