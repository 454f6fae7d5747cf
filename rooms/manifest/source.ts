import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  visit,
} from 'yaml'
import { messageOf } from '../../framework/base/errors.ts'
import type { Fault, Problem } from './faults.ts'
import type { Path } from './tree.ts'

const MOST_ALIASES = 1_000
// Values, with a long text counted as one for every hundred characters.
const MOST_REPEATED = 100_000
const MOST_SYNTAX_FAULTS = 5
const QUOTE_IT = 'Put quotes around a value that has ": ", "#", "{" or starts with "@" or "*".'
const HINTS: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  DUPLICATE_KEY: 'Remove or rename one of the two.',
  MULTIPLE_DOCS: 'Remove this "---": a manifest is one YAML document.',
  BLOCK_AS_IMPLICIT_KEY: `Check the indentation. ${QUOTE_IT}`,
  BAD_SCALAR_START: QUOTE_IT,
  UNEXPECTED_TOKEN: QUOTE_IT,
  BAD_DQ_ESCAPE: "Write a Windows path in 'single quotes', or with forward slashes.",
}

interface Place {
  key?: Node
  value?: Node
  /** How much of the path was found. */
  depth: number
}

/** One YAML file: its data, and where each part of that was written. */
export class Source {
  readonly faults: Fault[] = []
  readonly data: unknown
  readonly #document: Document

  constructor(
    readonly file: string,
    private readonly text: string,
  ) {
    // Text copied from a web page often has no-break spaces, which YAML takes for part of the key.
    const plain = text.replace(/^[ \u00A0]*(?:[\w.-]+:\u00A0+)?/gm, (start) => start.replaceAll('\u00A0', ' '))
    const options = { merge: true, prettyErrors: false, logLevel: 'error' } as const
    this.#document = parseDocument(plain, options)
    this.#findSyntaxFaults()
    if (this.faults.length > 0) return
    try {
      this.data = this.#document.toJS({ maxAliasCount: MOST_ALIASES })
    } catch (error) {
      this.faults.push(this.#at(0, `${messageOf(error)}. Use fewer aliases, and merge only mappings with "<<".`))
    }
  }

  /** How many keys of `path` this file has. */
  depthOf(path: Path): number {
    return this.#find(path).depth
  }

  /** Whether the value was written without quotes. */
  isPlain(path: Path): boolean {
    const { value } = this.#find(path)
    return isScalar(value) && value.type === 'PLAIN'
  }

  hasAnchor(path: Path): boolean {
    const { value, depth } = this.#find(path)
    return depth === path.length && value?.anchor !== undefined
  }

  fault({ path, message, atKey }: Problem): Fault {
    const { key, value, depth } = this.#find(path)
    const node = atKey || depth < path.length ? (key ?? value) : (value ?? key)
    return this.#at(node?.range?.[0] ?? 0, path.length > 0 ? `${path.join('.')}: ${message}` : message)
  }

  #at(offset: number, message: string): Fault {
    // The parser's own line counter misses line breaks inside a broken flow collection.
    const lines = this.text.slice(0, offset).split('\n')
    return { file: this.file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1, message }
  }

  #findSyntaxFaults(): void {
    const fence = this.text.search(/^```/m)
    if (fence >= 0 && this.#document.errors.length > 0) {
      this.faults.push(this.#at(fence, 'This is a Markdown code fence. Remove the ``` lines.'))
      return
    }
    for (const { pos, code, message } of [...this.#document.errors, ...this.#document.warnings]) {
      const cause = code === 'MULTIPLE_DOCS' ? 'A second document starts here' : message
      const fault = this.#at(pos[0], `${cause}. ${HINTS[code] ?? 'Check the YAML here.'}`)
      // One slip often breaks its line in several ways, and every line after it.
      const isNew = !this.faults.some(({ line }) => line === fault.line)
      if (isNew && this.faults.length < MOST_SYNTAX_FAULTS) this.faults.push(fault)
    }
    if (this.faults.length > 0) return
    const add = (node: Node, message: string): void => void this.faults.push(this.#at(node.range?.[0] ?? 0, message))
    let aliases = 0
    let repeated = 0
    const weights = new Map<unknown, number>()
    visit(this.#document, {
      Alias: (_, alias, ancestors) => {
        if (++aliases > MOST_ALIASES) {
          add(alias, `There are more than ${MOST_ALIASES} aliases. Use fewer.`)
          return visit.BREAK
        }
        const target = alias.resolve(this.#document)
        if (!target) add(alias, `No anchor &${alias.source} comes before this alias. ${QUOTE_IT}`)
        else if (ancestors.includes(target)) add(alias, `*${alias.source} is inside its own anchor. Move it out.`)
        else {
          weights.set(alias, weigh(target, weights))
          repeated += weights.get(alias) ?? 0
        }
        if (repeated <= MOST_REPEATED) return undefined
        add(alias, `The aliases up to here repeat more than ${MOST_REPEATED} values. Use fewer aliases inside anchors.`)
        return visit.BREAK
      },
      Scalar: (role, scalar) => {
        if (role === 'key' && scalar.value === '__proto__') add(scalar, 'This name is reserved. Choose another.')
        if (scalar.type === 'PLAIN' && /^(“[^”]*”|‘[^’]*’)$/.test(scalar.source ?? '')) {
          add(scalar, 'YAML keeps curly quotes as part of the value. Use straight ones.')
        }
      },
    })
  }

  #find(path: Path): Place {
    let place: Place = { value: this.#resolve(this.#document.contents), depth: 0 }
    for (const key of path) {
      const child = this.#child(place.value, key)
      if (!child) break
      place = { ...child, depth: place.depth + 1 }
    }
    return place
  }

  #child(parent: Node | undefined, key: string | number): Omit<Place, 'depth'> | undefined {
    if (isSeq(parent))
      return Number(key) < parent.items.length ? { value: this.#resolve(parent.get(key, true)) } : undefined
    if (!isMap(parent)) return undefined
    const pairs = parent.items.filter((pair) => isScalar(pair.key))
    const named = (name: string): typeof pairs => pairs.filter((pair) => Object(pair.key).source === name)
    const [own] = named(String(key))
    if (own) return { key: this.#resolve(own.key), value: this.#resolve(own.value) }
    return named('<<')
      .map((pair) => this.#resolve(pair.value))
      .flatMap((merged) => (isSeq(merged) ? merged.items : [merged]))
      .map((merged) => this.#child(this.#resolve(merged), key))
      .find((found) => found !== undefined)
  }

  #resolve(node: unknown): Node | undefined {
    if (isAlias(node)) return node.resolve(this.#document)
    return isNode(node) ? node : undefined
  }
}

/** How many values a node stands for. `known` has each alias in it already, since an anchor comes before its aliases. */
function weigh(node: unknown, known: Map<unknown, number>): number {
  const parts = isCollection(node) ? node.items : isPair(node) ? [node.key, node.value] : []
  const own = 1 + (isScalar(node) ? String(node.value).length / 100 : 0)
  const weight = known.get(node) ?? parts.reduce((sum: number, part) => sum + weigh(part, known), own)
  known.set(node, weight)
  return weight
}
