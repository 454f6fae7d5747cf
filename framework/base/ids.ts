import type { Random } from './clock.ts'

const CROCKFORD = '0123456789ABCDEFGHJKMNPQRSTVWXYZ'

/** `prefix_` and a ULID: unique, and in order of time. */
export function newId(prefix: string, at: number, random: Random): string {
  const time = Math.floor(at).toString(32).padStart(10, '0')
  const digits = [...time].map((digit) => Number.parseInt(digit, 32))
  while (digits.length < 26) digits.push(Math.floor(random() * 32))
  return `${prefix}_${digits.map((digit) => CROCKFORD[digit]).join('')}`
}
