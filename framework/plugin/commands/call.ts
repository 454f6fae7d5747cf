import { withoutMention } from '../../switch/messages/mentions.ts'
import { isHelp, readFlag } from './flags.ts'
import { fold, STOPS, UNSEEN } from './keyboards.ts'

const LEAD = new RegExp(`^[\\s¿¡,，、${UNSEEN}]*(?:(?:and|&)\\s+(?=@))?`, 'iu')
const NAME = /^@[\p{L}\p{M}\p{N}_.-]+[:：]?/u
// A stop inside a word does not end it, so that `deploy.sh` is not `deploy`. A comma does, with or without a space.
const WORD = new RegExp(`^([^\\s「『${STOPS}]*)(?:[,:，、：،。]|[${STOPS}${UNSEEN}]*(?=[\\s「『]|$))`, 'u')

function withoutNames(request: string): string {
  for (let text = request; ; ) {
    const start = text.replace(LEAD, '')
    text = NAME.test(start) ? start.replace(NAME, '') : withoutMention(start)
    if (text.length === start.length) return text
  }
}

/** The word that may name a command, after any `@names`, and the text that follows it. */
export function readCall(request: string): { word: string; rest: string } {
  const text = withoutNames(request)
  const [whole = '', word = ''] = WORD.exec(text.slice(0, 200)) ?? []
  const flag = readFlag(word)
  return { word: flag && isHelp(flag) ? 'help' : fold(word), rest: text.slice(whole.length) }
}
