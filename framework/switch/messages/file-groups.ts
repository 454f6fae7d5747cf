import type { Message } from './events.ts'
import { isPerson } from './senders.ts'

/** How long Switch itself waits for the next file of one post. */
const GROUP_WAIT = 5_000

/**
 * With a homeserver, a post's files are one history entry each, and nothing marks them as one post: the first has
 * the text, and each other has its file's name for a text. This joins them up again, as the live event has them.
 */
export function joinFileGroups(messages: Message[]): Message[] {
  const joined: Message[] = []
  const latest = new Map<string, { post: Message; at: number }>()
  for (const message of messages) {
    const group = latest.get(message.sender.id)
    const isRest = group && message.timestamp - group.at <= GROUP_WAIT && continues(group.post, message)
    const post = isRest ? group.post : { ...message }
    if (isRest) post.attachments = [...post.attachments, ...message.attachments]
    else joined.push(post)
    latest.set(message.sender.id, { post, at: message.timestamp })
  }
  return joined
}

const isBareFile = ({ text, attachments }: Message): boolean => text === attachments[0]?.name

function continues(post: Message, next: Message): boolean {
  const [file] = next.attachments
  if (post.attachments.length === 0 || post.thread !== next.thread || !isBareFile(next)) return false
  // An agent's files with no text are posts of their own, and so is a file that is sent a second time.
  if (isBareFile(post) && !isPerson(post.sender)) return false
  return !post.attachments.some(({ name, size }) => name === file?.name && size === file.size)
}
