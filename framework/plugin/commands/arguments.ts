import type { z } from 'zod'
import { expectationIn } from '../../base/expectation.ts'

interface Word {
  text: string
  start: number
  isQuoted: boolean
}

// Phones turn straight quotes into curly ones. A quote counts only at the start of a word, so "it's" stays a word.
const WORD = /(--[\w-]+=)?(?:"((?:\\.|[^"\\])*)"|'([^']*)'|“([^”]*)”|‘([^’]*)’)(?=\s|$)|\S+/gs

export function splitWords(text: string): Word[] {
  return [...text.matchAll(WORD)].map((match) => {
    const [whole, flag = '', double, ...others] = match
    const quoted = double?.replace(/\\(["\\])/g, '$1') ?? others.find((group) => group !== undefined)
    return {
      text: quoted === undefined ? whole : flag + quoted,
      start: match.index,
      isQuoted: quoted !== undefined && !flag,
    }
  })
}

/** The schema inside any `optional`, `default` or pipe. */
function inner(schema: z.ZodType): z.ZodType {
  if (schema.def.type === 'pipe') return inner((schema as z.ZodPipe).in as z.ZodType)
  const wrapped = (schema.def as { innerType?: z.ZodType }).innerType
  return wrapped ? inner(wrapped) : schema
}

// By name, not `instanceof`: a plugin may bring its own copy of zod.
const kindOf = (schema: z.ZodType): string => inner(schema).def.type

function fromText(schema: z.ZodType, text: string): unknown {
  if (kindOf(schema) === 'number' && text.trim() !== '' && !Number.isNaN(Number(text))) return Number(text)
  if (kindOf(schema) === 'boolean' && /^(true|yes|on|false|no|off)$/i.test(text)) return /^(true|yes|on)$/i.test(text)
  return text
}

const expectation = expectationIn({ number: 'a number', int: 'a whole number', boolean: 'yes or no' })

/** Reads a command's arguments. A failure is a sentence for the person who typed them. */
export function parseArguments(schema: z.ZodObject, text: string): { args: unknown } | { problem: string } {
  const shape = schema.shape as Record<string, z.ZodType>
  const values: Record<string, unknown> = {}
  const loose: Word[] = []
  const words = splitWords(text)
  for (let word = words.shift(); word; word = words.shift()) {
    const [, name = '', given] = (!word.isQuoted && /^(?:--|—)([\w-]+)(?:=(.*))?$/s.exec(word.text)) || []
    const key = name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase())
    const field = Object.hasOwn(shape, key) ? shape[key] : undefined
    if (!field) {
      loose.push(word)
      continue
    }
    const value = given ?? (kindOf(field) === 'boolean' ? 'true' : words.shift()?.text)
    if (value === undefined) return { problem: `--${name} needs a value` }
    values[key] = fromText(field, value)
  }
  const open = Object.entries(shape).filter(([key, field]) => !(key in values) && kindOf(field) !== 'boolean')
  for (const [index, [key, field]] of open.entries()) {
    const [first] = loose
    if (!first) break
    if (kindOf(field) === 'array') {
      const element = (inner(field) as z.ZodArray<z.ZodType>).element
      values[key] = loose.splice(0).map((word) => fromText(element, word.text))
    } else if (index === open.length - 1 && kindOf(field) === 'string' && loose.length > 1) {
      // As typed, line breaks and quotes included, unless a flag stood in between.
      const rest = text.slice(first.start).trimEnd()
      values[key] = splitWords(rest).length === loose.length ? rest : loose.map((word) => word.text).join(' ')
      loose.length = 0
    } else values[key] = fromText(field, loose.shift()?.text ?? '')
  }
  if (loose.length > 0) return { problem: 'there are too many arguments' }
  const parsed = schema.safeParse(values, { error: expectation })
  if (parsed.success) return { args: parsed.data }
  const faults = parsed.error.issues.map(({ path: [key], message }) =>
    key === undefined ? message : key in values ? `${String(key)}: ${message}` : `${String(key)} is missing`,
  )
  return { problem: faults.join('; ') }
}

/** `deploy <env: staging|prod> [--force]` */
export function usage(name: string, schema: z.ZodObject | undefined): string {
  const parts = Object.entries((schema?.shape ?? {}) as Record<string, z.ZodType>).map(([key, field]) => {
    if (kindOf(field) === 'boolean') return `[--${key}]`
    const choices = kindOf(field) === 'enum' ? `: ${(inner(field) as z.ZodEnum).options.join('|')}` : ''
    const label = `${key}${choices}${kindOf(field) === 'array' ? '…' : ''}`
    return field.safeParse(undefined).success ? `[${label}]` : `<${label}>`
  })
  return [name, ...parts].join(' ')
}
