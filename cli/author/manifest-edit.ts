// Adds to a manifest by inserting text, so that every line the user wrote stays as it is.
import { isDeepStrictEqual } from 'node:util'
import { Document, isMap, isNode, isScalar, parseDocument, stringify, visit, type YAMLMap } from 'yaml'
import { ConfigError } from '../../framework/base/errors.ts'
import { Source } from '../../rooms/manifest/source.ts'
import { decodeText } from '../../rooms/text.ts'

export interface Addition {
  section: 'agents' | 'rooms'
  name: string
  entry: object
}

/** The manifest's bytes with the entries added, in its own encoding, line endings and indentation. */
export function withEntries(bytes: Buffer, file: string, additions: Addition[]): Buffer {
  let text = decodeText(bytes, file)
  for (const addition of additions) {
    const { section, name, entry } = addition
    const before = Object(new Source(file, text).data)
    if (Object.hasOwn(before[section] ?? {}, name)) {
      throw new ConfigError('exists', `${file} already has "${name}" under "${section}".`, 'Choose another name.')
    }
    text = insert(text, addition)
    const expected = { ...before, [section]: { ...before[section], [name]: entry } }
    if (!isDeepStrictEqual(new Source(file, text).data, expected)) {
      const fix = `Write "${section}" as a plain mapping, with no alias, and try again.`
      throw new ConfigError('bad_manifest', `"${section}" in ${file} cannot be added to safely.`, fix)
    }
  }
  return encodeLike(bytes, text)
}

function insert(text: string, { section, name, entry }: Addition): string {
  const root = parseDocument(text).contents
  if (!isMap(root)) return text
  const keys = root.items.map(({ key }) => key)
  const index = keys.findIndex((key) => isScalar(key) && key.value === section)
  const value = root.items[index]?.value
  if (isMap(value) && value.flow) return intoFlow(text, value, name, entry)
  if (root.flow) return intoFlow(text, root, section, { [name]: entry })

  const margin = columnOf(text, keys[0])
  const nested = [value, ...root.items.map((pair) => pair.value)].find((node) => isMap(node) && !node.flow)
  const step = isMap(nested) ? columnOf(text, nested.items[0]?.key) - margin : 2
  const end = index < 0 ? undefined : keys[index + 1]?.range[0]
  const lines = text.slice(0, end ?? root.range[2]).split('\n')
  // Blank lines and unindented comments at the end introduce what follows.
  const isBetween = (line: string): boolean => line.trim() === '' || line.slice(margin).startsWith('#')
  const head = lines.slice(0, lines.findLastIndex((line) => !isBetween(line)) + 1).join('\n')
  const added =
    index < 0 ? block({ [section]: { [name]: entry } }, margin, step) : block({ [name]: entry }, margin + step, step)
  return `${head}\n${added}${text.slice(head.length) || '\n'}`
}

/** As JSON, which keeps a manifest that is JSON so. */
function intoFlow(text: string, map: YAMLMap.Parsed, key: string, value: object): string {
  const last = map.items.at(-1)
  const at = (last?.value ?? last?.key)?.range[1] ?? map.range[0] + 1
  return `${text.slice(0, at)}${last ? ', ' : ''}${JSON.stringify(key)}: ${JSON.stringify(value)}${text.slice(at)}`
}

function block(value: object, margin: number, indent: number): string {
  const document = new Document(value)
  visit(document, {
    Seq: (_, list) => {
      list.flow = true
    },
  })
  const yaml = stringify(document, { indent, flowCollectionPadding: false, lineWidth: 0 })
  return yaml.trimEnd().replace(/^/gm, ' '.repeat(margin))
}

function columnOf(text: string, node: unknown): number {
  const offset = (isNode(node) && node.range?.[0]) || 0
  return offset - (text.slice(0, offset).lastIndexOf('\n') + 1)
}

function encodeLike(original: Buffer, text: string): Buffer {
  const [first, second] = original
  const isBigEndian = first === 0xfe || first === 0
  const isWide = isBigEndian || first === 0xff || second === 0
  const hasMark = first === 0xef || first === 0xfe || first === 0xff
  const isCrlf = /\r\0?\n/.test(original.toString('latin1'))
  const whole = (hasMark ? '\uFEFF' : '') + (isCrlf ? text.replaceAll('\n', '\r\n') : text)
  const bytes = Buffer.from(whole, isWide ? 'utf16le' : 'utf8')
  return isBigEndian ? bytes.swap16() : bytes
}
