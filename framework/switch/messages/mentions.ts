/** Whether `text` mentions `name` by Switch's rule: any case, anywhere, but not when a name character follows. */
export function mentions(text: string, name: string): boolean {
  return new RegExp(`@${name.replace(/[^\w]/g, '\\$&')}(?![A-Za-z0-9._-])`, 'i').test(text)
}

const NAME = /\[@[\w.-]+\]\([^)\s]*\)|@[\w.-]+/.source
const LEADING_MENTION = new RegExp(`^[\\s>]*([*_~\`]{0,4})(?:${NAME})[:,：，]?`)

/** A text without the `@name` that it starts with, which may be emphasised, quoted or a link. */
export function withoutMention(text: string): string {
  const [start = '', opening = ''] = LEADING_MENTION.exec(text) ?? []
  const rest = text.slice(start.length).trim()
  if (!opening) return rest
  const closing = [...opening].reverse().join('')
  // An underscore can be part of a name, so that one has gone with it.
  if (start.replace(/[:,：，]$/, '').endsWith(closing)) return rest
  if (rest.startsWith(closing))
    return rest
      .slice(closing.length)
      .replace(/^[:,：，]/, '')
      .trim()
  return rest.endsWith(closing) ? rest.slice(0, -closing.length).trim() : rest
}

/** These name a whole room, the agent with it. */
export const ROOM_WIDE_WORDS = ['all', 'channel', 'room', 'here', 'everyone']

const AT_START = /^[\s>*_~`[,:：，]*@([\w.-]*\w)(?:\]\([^)\s]*\))?/
const AT_END = /(?:^|[\s*_~`,])@([\w.-]*\w)[\s*_~`.,!?]*$/

/** The names that a text opens with and the one that it ends with, in lower case, and how many it has in all. */
export function namesAtEnds(text: string): { leading: string[]; trailing: string[]; count: number } {
  const leading: string[] = []
  let rest = text
  for (let found = AT_START.exec(rest); found; found = AT_START.exec(rest)) {
    leading.push((found[1] as string).toLowerCase())
    rest = rest.slice(found[0].length)
  }
  const last = AT_END.exec(rest.slice(-400))?.[1]?.toLowerCase()
  const trailing = last && !ROOM_WIDE_WORDS.includes(last) ? [last] : []
  return { leading, trailing, count: text.match(/@[\w.-]/g)?.length ?? 0 }
}
