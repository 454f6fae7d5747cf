import { asPlainText } from './lines.ts'
import { uploadName } from './uploads.ts'

const REDACTED = /\[redacted[^\]]{0,40}\]/i
const ROOM_WIDE = /(?<!\S)@(?:all|channel|room|here|everyone)(?: |$)/i

/** The body to page a room with. Switch puts `@everyone` in front, so the text's own mention would be a second. */
export function asPage(text: string): string {
  const rest = text.replace(ROOM_WIDE, '')
  return rest.trim() ? rest : text
}

/** Without what differs once it is stored: the zero-width space that defuses a ping, and the word that pages a room. */
const bare = (text: string): string =>
  text
    .normalize('NFC')
    .replaceAll('\u200b', '')
    .replaceAll('\r\n', '\n')
    .split(ROOM_WIDE)
    .join('')
    .trim()

/** Whether Switch may have stored `sent` as `stored`. Its guardrails replace what they redact with a placeholder. */
export function isStoredFormOf(sent: string, stored: string): boolean {
  const text = bare(sent)
  const [first = '', ...others] = bare(stored).split(REDACTED)
  const last = others.pop()
  if (last === undefined) return text === first
  if (!text.startsWith(first)) return false
  let position = first.length
  for (const piece of others) {
    const found = text.indexOf(piece, position + 1)
    if (found < 0) return false
    position = found + piece.length
  }
  return text.endsWith(last) && text.length - last.length > position
}

/** A file's name loses what a form cannot carry, and may lose its folders. */
export function isStoredNameOf(sent: string, stored: string): boolean {
  const name = uploadName(sent)
  return isStoredFormOf(name, stored) || isStoredFormOf(name.slice(name.lastIndexOf('/') + 1), stored)
}

const wordsOf = (text: string): string[] =>
  bare(text)
    .normalize('NFKC')
    .toLowerCase()
    .match(/\p{Ideographic}|(?:(?!\p{Ideographic})[\p{L}\p{N}])+/gu) ?? []

/**
 * Whether `stored` is `sent` after a change of no known kind: masked, cut, escaped or given a footer. Two thirds of
 * the shorter one's words are in the other. Lines differ in little but their ids, so they are never merely alike.
 */
export function resembles(sent: string, stored: string): boolean {
  if (looksLikeLine(sent) || looksLikeLine(stored)) return false
  const [few = [], many] = [wordsOf(sent), wordsOf(stored)].sort((a, b) => a.length - b.length)
  const known = new Set(many)
  return few.length > 0 && few.filter((word) => known.has(word)).length * 3 >= few.length * 2
}

const looksLikeLine = (text: string): boolean => asPlainText(text) !== text
