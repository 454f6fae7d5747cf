import type { PostOptions } from '../api/room.ts'
import { SwitchAgentsError } from '../base/errors.ts'
import { asPlainText } from '../switch/messages/lines.ts'
import { checkFile } from '../switch/messages/uploads.ts'
import type { Post } from './outbox.ts'
import { defuseRepeated, isRoomWide } from './pings.ts'
import { splitMessage } from './split.ts'

/** The messages that one `post` becomes: its text's parts, then each file. Pings repeated from `heard` are defused. */
export function toPosts(text: string, options: PostOptions, length: number, heard: readonly string[]): Post[][] {
  const { thread, mention = [], files = [] } = options
  if (typeof text !== 'string' || (text.trim() === '' && files.length === 0)) {
    throw new SwitchAgentsError('empty_post', 'There is nothing to post.', 'Give a text that is not blank, or a file.')
  }
  files.forEach(checkFile)
  const names = [mention].flat().map((name) => name.replace(/^@/, ''))
  const whole = [...names.map((name) => `@${name}`), defuseRepeated(text, heard)].join(' ')
  // Switch refuses a lone surrogate, which the round trip through UTF-8 replaces. `asPlainText` may add a character.
  const parts = splitMessage(Buffer.from(whole).toString(), length - 1).filter((part) => part.trim() !== '')
  const pagesRoom = names.some(isRoomWide) || undefined
  return [
    parts.map((part, index) => ({ body: asPlainText(part), thread, pagesRoom: index === 0 ? pagesRoom : undefined })),
    ...files.map(({ name, type, data }) => [
      {
        body: asPlainText(defuseRepeated(name, heard)),
        thread,
        file: { type, data: Buffer.from(data).toString('base64') },
      },
    ]),
  ].filter((group) => group.length > 0)
}
