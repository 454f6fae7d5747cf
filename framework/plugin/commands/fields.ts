import type { z } from 'zod'
import { DASHES, fold, narrow, toNumber, withoutStop } from './keyboards.ts'

const ANY_DASH = new RegExp(`[${DASHES}]`, 'gu')

/** The schema inside any `optional`, `default` or pipe. */
function inner(schema: z.ZodType): z.ZodType {
  if (schema.def.type === 'pipe') return inner((schema as z.ZodPipe).in as z.ZodType)
  const wrapped = (schema.def as { innerType?: z.ZodType }).innerType
  return wrapped ? inner(wrapped) : schema
}

// By name, not `instanceof`: a plugin may bring its own copy of zod.
export const kindOf = (schema: z.ZodType): string => inner(schema).def.type

export const elementOf = (array: z.ZodType): z.ZodType => (inner(array) as z.ZodArray<z.ZodType>).element

/** The values that an enum, a literal or a union of those lists. */
export function choicesOf(schema: z.ZodType): unknown[] {
  const kind = kindOf(schema)
  if (kind === 'enum') return (inner(schema) as z.ZodEnum).options
  if (kind === 'literal') return [...(inner(schema) as z.ZodLiteral).values]
  return kind === 'union' ? (inner(schema) as z.ZodUnion<z.ZodType[]>).options.flatMap(choicesOf) : []
}

/** The choice that is spelt so, or else the only one that differs just as keyboards make it differ. */
export function choose(schema: z.ZodType, text: string): unknown {
  const choices = choicesOf(schema)
  if (choices.length === 0 || choices.includes(text)) return choices.find((choice) => choice === text)
  const plain = (word: string): string => fold(word).replace(ANY_DASH, '-').normalize()
  const typed = [plain(text), withoutStop(plain(text))]
  const alike = choices.filter((choice) => typed.includes(plain(String(choice))))
  return alike.length === 1 ? alike[0] : choices.find((choice) => choice === withoutStop(narrow(text)))
}

export function toBoolean(text: string): boolean | undefined {
  const word = withoutStop(fold(text))
  return /^(true|yes|on|false|no|off)$/.test(word) ? /^(true|yes|on)$/.test(word) : undefined
}

/** A word as the field's type. Of a string's `readings`, the first that the field accepts is taken. */
export function toValue(schema: z.ZodType, readings: [string, ...string[]]): unknown {
  const [text] = readings
  const kind = kindOf(schema)
  if (kind === 'number') return Number.isNaN(toNumber(text)) ? text : toNumber(text)
  if (kind === 'boolean') return toBoolean(text) ?? text
  if (kind !== 'string' || new Set(readings).size === 1) return choose(schema, text) ?? text
  return readings.find((reading) => inner(schema).safeParse(reading).success) ?? text
}

/** A string with a pattern or a format, such as an address, is a name and not prose. */
export function isProse(schema: z.ZodType): boolean {
  return kindOf(schema) === 'string' && !(inner(schema) as z.ZodString).format
}

/** `deploy <env: staging|prod> [--force]` */
export function usage(name: string, schema: z.ZodObject | undefined): string {
  const parts = Object.entries((schema?.shape ?? {}) as Record<string, z.ZodType>).map(([key, field]) => {
    if (kindOf(field) === 'boolean') return `[--${key}]`
    const choices = kindOf(field) === 'enum' ? `: ${choicesOf(field).join('|')}` : ''
    const label = `${key}${choices}${kindOf(field) === 'array' ? '…' : ''}`
    return field.safeParse(undefined).success ? `[${label}]` : `<${label}>`
  })
  return [name, ...parts].join(' ')
}
