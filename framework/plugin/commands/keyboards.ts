// What keyboards type in place of ASCII. The constants go inside a pattern's square brackets.

/** Direction marks and other characters that cannot be seen. Joiners are not among them: they shape words and emoji. */
export const UNSEEN = '\\u00ad\\u061c\\u200b\\u200e\\u200f\\u202a-\\u202e\\u2060\\u2066-\\u2069\\ufeff'
/** With the minus sign, and what the hyphen's key gives in Japanese and Arabic. */
export const DASHES = '\\p{Pd}−⁃─ーｰـ'
/** What ends a sentence or a clause. */
export const STOPS = '.,:;!?…。．｡、，：；！？،؛؟۔।॥։።។'

const ANY_UNSEEN = new RegExp(`[${UNSEEN}]`, 'gu')
const FINAL_STOPS = new RegExp(`(?<=[^${STOPS}])[${STOPS}]{1,3}$`, 'u')
const MINUS = new RegExp(`^[${DASHES}]`, 'u')
const JOINTS = new RegExp(`[${DASHES}_]`, 'gu')
const DIGIT = /\p{Nd}/u

/** Without unseen marks, and with full-width letters, digits and signs at their usual width. */
export function narrow(text: string): string {
  return text.replace(ANY_UNSEEN, '').replace(/[！-～]/g, (wide) => wide.normalize('NFKC'))
}

export const withoutStop = (text: string): string => text.replace(FINAL_STOPS, '')

/** For comparing words. A Turkish keyboard's capital of i is İ. */
export const fold = (text: string): string => narrow(text).replaceAll('İ', 'i').toLowerCase()

/** The same for `dry-run`, `Dry_Run` and `dryrun`. */
export const spelling = (name: string): string => fold(name).replace(JOINTS, '')

/** Unicode keeps each script's digits in a row, from its zero. */
function digitValue(digit: string): string {
  const code = digit.codePointAt(0) ?? 0
  let zero = code
  while (DIGIT.test(String.fromCodePoint(zero - 1))) zero--
  return String((code - zero) % 10)
}

/** A number in any script's digits, or NaN. A comma is not read: `1,500` means two things. */
export function toNumber(text: string): number {
  const plain = withoutStop(narrow(text))
    .replace(MINUS, '-')
    .replace(/[٫。]/, '.')
    .replace(/\p{Nd}/gu, digitValue)
  return plain.trim() === '' ? Number.NaN : Number(plain)
}
