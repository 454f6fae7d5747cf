// What Mattermost accepts and whom it notifies, after server/public/model and the mention parser in server/channels/app.

/** In code points, which Go calls runes. */
export const LONGEST_POST = 16_383

/** Mattermost's AppError. */
export class Refusal extends Error {
  constructor(
    readonly status: 400 | 401 | 403 | 404 | 500,
    readonly id: string,
  ) {
    super(`Mattermost refuses with ${id}.`)
  }
}

export function refuseLonger(text: string, longest: number, id: string): void {
  if ([...text].length > longest) throw new Refusal(400, id)
}

export const isUsername = (name: string): boolean =>
  /^[a-z0-9._-]{1,64}$/.test(name) && !['all', 'channel', 'matterbot', 'system'].includes(name)

const FENCED_CODE = /^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,}).*\n[\s\S]*?(?:^ {0,3}\1[`~]* *$|(?![\s\S]))/gm
const CODE_SPAN = /(?<![`\\])(`+)(?!`)(?:(?!\n\s*\n)[\s\S])*?(?<!`)\1(?!`)/g
const ESCAPED_AT = /\\@|&commat;|&#0*64;|&#x0*40;/gi
const WORD = /[\p{L}\p{N}:._@-]+/gu
const EVERYONE = /^@(?:channel|all|here)$/i

/** The forms of a word that Mattermost compares with its keywords. */
function readingsOf(word: string): string[] {
  const isEmoji = word.startsWith(':') && word.endsWith(':')
  if (isEmoji) return []
  const rest = word.replace(/^[:._-]+/, '')
  const bare = rest.replace(/[:._-]+$/, '')
  return rest.startsWith('@') ? [bare] : rest.split(/[:.-]/)
}

/** The words of a post that notify its whole channel. Indented code counts as text, so this errs towards a ping. */
export function channelPings(message: string): string[] {
  const prose = message.replace(FENCED_CODE, ' ').replace(CODE_SPAN, ' ').replace(ESCAPED_AT, '@')
  return (prose.match(WORD) ?? []).flatMap(readingsOf).filter((word) => EVERYONE.test(word))
}
