import { z } from 'zod'
import { ConfigError } from './errors.ts'

/** Milliseconds, or text such as `90s`, `5m`, `1h30m`. */
export type Duration = number | string

const UNITS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 }
const PART = /(\d+(?:\.\d+)?)\s*(ms|s|m|h|d)\s*/g
const EXPECTED = 'a duration with its unit, such as 90s, 5m or 1h'

function parse(text: string): number | undefined {
  let total = 0
  const rest = text.trim().replace(PART, (_, amount: string, unit: string) => {
    total += Number(amount) * (UNITS[unit] ?? 0)
    return ''
  })
  return rest === '' && text.trim() !== '' ? total : undefined
}

export function milliseconds(value: Duration): number {
  const ms = typeof value === 'number' ? value : parse(value)
  if (ms !== undefined && ms >= 0) return ms
  throw new ConfigError('bad_duration', `"${value}" is not a duration.`, `Write ${EXPECTED}.`)
}

/** A config field written as `90s` and read as milliseconds: `duration.prefault('5m')`. A bare number is refused. */
export const duration = z
  .string({ error: `expected ${EXPECTED}` })
  .refine((text) => parse(text) !== undefined, { error: `expected ${EXPECTED}` })
  .transform(milliseconds)
