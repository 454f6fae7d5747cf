import { DASHES, narrow, STOPS, UNSEEN } from './keyboards.ts'

export interface Word {
  /** Without its quotes. */
  text: string
  start: number
  end: number
  /** It starts with a quote, so it is text whatever it looks like. */
  isQuoted: boolean
}

/** Each opening quote, and what closes it in one language or another. */
const QUOTES: Record<string, string> = {
  '"': '"',
  "'": "'",
  '`': '`',
  '“': '”“',
  '”': '”“',
  '„': '“”"',
  '‟': '”',
  '‘': '’‘',
  '’': '’',
  '‚': "‘’'",
  '«': '»',
  '»': '«»',
  '‹': '›',
  '›': '‹›',
  '「': '」',
  '｢': '｣',
  '『': '』',
  '《': '》',
  '〈': '〉',
  '〝': '〞〟',
  '＂': '＂',
  '＇': '＇',
  '״': '״',
}

const GAP = new RegExp(`[\\s${UNSEEN}]*`, 'uy')
const BARE = new RegExp(`\\S*[^\\s${UNSEEN}]`, 'uy')
const FLAG_WITH_VALUE = new RegExp(`[${DASHES}]{1,3}[\\p{L}\\p{N}\\p{Pd}_]{1,64}[=＝][${UNSEEN}]{0,4}`, 'uy')
// Japanese has no spaces between quoted words.
const AFTER_QUOTE = new RegExp(`[${STOPS}${UNSEEN}]{0,6}(?=[\\s「『]|$)`, 'uy')
const APOSTROPHE = /['’]\p{L}/uy

function matchAt(pattern: RegExp, text: string, index: number): string | undefined {
  pattern.lastIndex = index
  return pattern.exec(text)?.[0]
}

/** Gives a function that finds where a quote closes. It remembers, so that unclosed quotes do not each search to the end. */
function closings(text: string): (opening: number) => number {
  const found = new Map<string, number>()
  return (opening) => {
    const quote = text.charAt(opening)
    const closers = QUOTES[quote]
    if (!closers) return text.length
    let at = found.get(quote) ?? 0
    if (at > opening) return at
    for (at = opening + 1; at < text.length; at++) {
      if (quote === '"' && text[at] === '\\') at++
      else if (closers.includes(text.charAt(at)) && !matchAt(APOSTROPHE, text, at)) break
    }
    found.set(quote, at)
    return at
  }
}

function unquote(quoted: string): string {
  const quote = quoted.charAt(0)
  const inside = quoted.slice(1, -1)
  if (quote === '`') return quoted
  if (quote === '"') return inside.replace(/\\(["\\])/g, '$1')
  // French sets its quotes off with spaces.
  return '«»‹›'.includes(quote) ? inside.trim() : inside
}

/** A quote counts only at the start of a word or of a flag's value, so "it's" stays a word. */
export function splitWords(text: string): Word[] {
  const closingOf = closings(text)
  const skipGap = (index: number): number => index + (matchAt(GAP, text, index)?.length ?? 0)
  const wordAt = (start: number): Word => {
    const flag = matchAt(FLAG_WITH_VALUE, text, start) ?? ''
    const closed = closingOf(start + flag.length) + 1
    const after = closed <= text.length ? matchAt(AFTER_QUOTE, text, closed) : undefined
    if (after !== undefined) {
      const quoted = unquote(text.slice(start + flag.length, closed))
      return { text: narrow(flag) + quoted, start, end: closed + after.length, isQuoted: !flag }
    }
    const bare = matchAt(BARE, text, start) ?? text.charAt(start)
    return { text: bare, start, end: start + bare.length, isQuoted: false }
  }
  const words: Word[] = []
  for (let at = skipGap(0); at < text.length; ) {
    const word = wordAt(at)
    words.push(word)
    at = skipGap(word.end)
  }
  return words
}
