import type { PostOptions } from '../api/room.ts'
import { SwitchAgentsError } from '../base/errors.ts'
import { asPlainText } from '../switch/messages/lines.ts'
import { checkFile } from '../switch/messages/uploads.ts'
import type { Post } from './outbox.ts'
import { defuseCut, defusePings, defuseRepeated, isRoomWide } from './pings.ts'
import { splitMessage } from './split.ts'

/** What others wrote in the event that is being handled, and their names. */
export interface Heard {
  words: string[]
  names: string[]
}

// A part can gain a zero-width space at its start, and one for a ping at either end.
const GUARDS = 3

/** The messages that one `post` becomes: its text's parts, then each file. Pings repeated from `heard` are defused. */
export function toPosts(text: string, options: PostOptions, length: number, heard?: Heard): Post[][] {
  const { thread, mention = [], files = [] } = options
  if (typeof text !== 'string' || (text.trim() === '' && files.length === 0)) {
    throw new SwitchAgentsError('empty_post', 'There is nothing to post.', 'Give a text that is not blank, or a file.')
  }
  files.forEach(checkFile)
  const names = [mention].flat().map((name) => name.replace(/^@/, ''))
  const words = heard ? [...heard.words, ...heard.names.map((name) => `@${name}`)] : []
  // Someone may call themselves `channel`.
  const isSomeone = (name: string): boolean => heard?.names.includes(name) === true
  const mentions = names.map((name) => (isSomeone(name) ? defusePings(`@${name}`) : `@${name}`))
  // Switch refuses a lone surrogate, which the round trip through UTF-8 replaces.
  const whole = Buffer.from([...mentions, defuseRepeated(text, words)].join(' ')).toString()
  const parts = defuseCut(splitMessage(whole, length - GUARDS), whole).filter((part) => part.trim() !== '')
  const pagesRoom = names.some((name) => isRoomWide(name) && !isSomeone(name)) || undefined
  return [
    parts.map((part, index) => ({ body: asPlainText(part), thread, pagesRoom: index === 0 ? pagesRoom : undefined })),
    ...files.map(({ name, type, data }) => [
      {
        body: asPlainText(defuseRepeated(name, words)),
        thread,
        file: { type, data: typeof data === 'string' ? Buffer.from(data) : data },
      },
    ]),
  ].filter((group) => group.length > 0)
}
