import { closest, distance } from 'fastest-levenshtein'
import { DASHES, narrow, spelling, UNSEEN, withoutStop } from './keyboards.ts'

export interface Flag {
  name: string
  /** What follows its `=`. */
  value: string | undefined
}

const LEADING_DASHES = new RegExp(`^[${DASHES}${UNSEEN}]+`, 'u')
const ONLY_DASHES = new RegExp(`^[${DASHES}]+$`, 'u')

/** Dashes and then a letter are a flag, known or not. `-5`, `->` and a dash alone are not. */
export function readFlag(word: string): Flag | undefined {
  const [dashes = ''] = LEADING_DASHES.exec(word) ?? []
  const count = narrow(dashes).length
  if (count === 0) return undefined
  const [, given = '', value] = /^([^=＝]*)(?:[=＝](.*))?$/s.exec(word.slice(dashes.length)) ?? []
  const name = withoutStop(narrow(given))
  const isFlag = /^(_*\p{L}|\?$)/u.test(name) || (count > 1 && /^\p{N}/u.test(name))
  return isFlag ? { name, value } : undefined
}

export const isHelp = ({ name }: Flag): boolean => ['help', 'h', '?'].includes(spelling(name))

export const isDashes = (word: string): boolean => ONLY_DASHES.test(narrow(word))

/** `--`, or what a keyboard makes of it. */
export const endsFlags = (word: string): boolean => /^(--|[–—―]{1,2}|ーー)$/.test(narrow(word))

/** The name that `word` may be a typo of. */
export function nearest(word: string, names: string[]): string | undefined {
  if (word === '' || word.length > 64 || names.length === 0) return undefined
  const name = closest(word, names)
  return distance(word, name) <= Math.max(1, Math.min(2, Math.floor(name.length / 2))) ? name : undefined
}

/** Of the name, only what can neither ping nor format is said back. */
export function unknownFlag({ name }: Flag, keys: string[]): string {
  const near = nearest(spelling(name), keys.map(spelling))
  const meant = keys.find((key) => spelling(key) === near)
  const hint = meant ? `did you mean \`--${meant}\`?` : 'if it is text, put it in quotes'
  return `there is no flag \`--${/^[\p{L}\p{M}\p{N}_-]{0,40}/u.exec(name)?.[0]}\` (${hint})`
}
