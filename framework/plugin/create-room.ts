import type { Posted, Room } from '../api/room.ts'
import { hasCode, SwitchAgentsError } from '../base/errors.ts'
import { newId } from '../base/ids.ts'
import type { Directory } from '../core/directory.ts'
import type { Needs } from '../core/needs.ts'
import { Attempt } from '../dispatch/attempt.ts'
import { type Heard, toPosts } from '../send/compose.ts'
import type { Outbox, Post } from '../send/outbox.ts'
import { toMessage } from '../switch/messages/history.ts'
import { formatLine } from '../switch/messages/lines.ts'

// Chat apps drop the typing sign after a few seconds.
const TYPING_EVERY = 4_000

/** The `Room` that plugins see, for a room given by name or id. */
export function createRoom(
  needs: Needs<'client' | 'clock' | 'database' | 'log' | 'name' | 'random' | 'signal'>,
  directory: Directory,
  outbox: Outbox,
  name: string,
  messageLength: number,
): Room {
  const { client, clock } = needs
  const roomId = (): Promise<string> => directory.resolve(name)

  /** Inside a handler each post gets a key, so that a re-run of the event does not send it again. */
  function enqueue(groups: Post[][], signal: AbortSignal | undefined): Promise<Posted> {
    const attempt = Attempt.current(needs)
    const posts = groups.flat()
    // A text's parts share its number, so that where it is split does not move the keys of later posts.
    const origins = groups.flatMap((parts) => {
      const key = attempt?.nextKey('post')
      return parts.map((_, part) => ({
        key: key && part > 0 ? `${key}+${part}` : key,
        event: attempt?.entry.id,
        signal,
      }))
    })
    const add = (id: string): (string | Promise<string>)[] =>
      Attempt.outside(() =>
        needs.database.transaction(() => posts.map((post, index) => outbox.add(id, post, origins[index]))),
      )
    const id = directory.find(name)
    const added = id ? add(id) : undefined
    const sent = (added ? Promise.all(added) : roomId().then((found) => Promise.all(add(found)))).then(([first]) => ({
      id: first as string,
    }))
    const isPending = !added?.every((result) => typeof result === 'string')
    const result = attempt && isPending ? attempt.wait(sent, {}) : sent
    // The outbox logs its own failures. Either way, a post that nobody awaits must not take the process down.
    result.catch((error) => added || needs.signal.aborted || needs.log.warn(`a post was not sent: ${error.message}`))
    return result
  }

  async function findDocument(title: string): Promise<{ room: string; id: string | undefined }> {
    const room = await roomId()
    return { room, id: (await client.documents(room)).find((document) => document.name === title)?.id }
  }

  return {
    get name() {
      return directory.nameOf(directory.find(name) ?? name)
    },
    get id() {
      const id = directory.find(name)
      if (id) return id
      throw directory.unknown(name)
    },
    post: (text, options = {}) =>
      rejectInstead(() => {
        const attempt = Attempt.current(needs)
        const groups = toPosts(text, options, messageLength, attempt && heardIn(attempt))
        for (const _ of groups) attempt?.onPost?.()
        return enqueue(groups, options.signal)
      }),
    send: (line, data, { thread, signal } = {}) =>
      rejectInstead(() => {
        const at = clock.now()
        const body = formatLine(line, { id: newId('evt', at, needs.random), at, host: needs.name, data })
        return enqueue([[{ body, thread }]], signal)
      }),
    async typing(work) {
      const show = (isTyping: boolean): void =>
        void roomId()
          .then((id) => client.typing(id, isTyping))
          .catch(() => {})
      let cancel: () => void
      const repeat = (): void => {
        if (needs.signal.aborted) return
        show(true)
        cancel = clock.after(TYPING_EVERY, repeat)
      }
      const stop = (): void => cancel?.()
      Attempt.current(needs)?.signal.addEventListener('abort', stop)
      repeat()
      try {
        return await work()
      } finally {
        stop()
        show(false)
      }
    },
    async history({ limit = 50, before } = {}) {
      const { entries } = await client.history(await roomId(), { limit, before })
      return client.asPosted(entries.filter(({ kind }) => kind === 'message').map(toMessage))
    },
    participants: async () => client.participants(await roomId()),
    details: async () => client.roomDetails(await roomId()),
    documents: async () => client.documents(await roomId()),
    async readDocument(title) {
      const { room, id } = await findDocument(title)
      return id && client.readDocument(room, id)
    },
    async writeDocument(title, content, options) {
      const { room, id } = await findDocument(title)
      await client.writeDocument(room, { name: title, content, ...options }, id)
    },
    delegate(agent, summary, description = summary) {
      const delegate = async (): Promise<string> => {
        const room = await roomId()
        const performer = (await client.participants(room)).find((member) => member.isAgent && member.name === agent)
        if (!performer)
          throw new SwitchAgentsError('unknown_agent', `${agent} is not an agent in this room.`, 'Invite it first.')
        return client.delegateTask({ room_id: room, performer_agent_id: performer.id, summary, description })
      }
      return Attempt.current(needs)?.step(delegate) ?? delegate()
    },
  }
}

/** All that others wrote in the event that is being handled, and in the answers to its questions. */
function heardIn({ entry: { event }, answers }: Attempt): Heard {
  const messages = event.kind === 'message' ? [event.message, ...answers] : answers
  const words = messages.flatMap(({ text, attachments }) => [text, ...attachments.map(({ name }) => name)])
  if (event.kind === 'control') words.push(event.args)
  if (event.kind === 'task') words.push(event.task.text, event.task.description ?? '')
  const senders = [...messages, ...('sender' in event ? [event] : [])].map(({ sender }) => sender)
  return { words, names: senders.map(({ name }) => name) }
}

/** Unlike `async`, this hands back the very promise, which is already marked as handled. */
function rejectInstead<T>(work: () => Promise<T>): Promise<T> {
  try {
    return work()
  } catch (error) {
    const rejected = Promise.reject(error)
    // A handler that goes on after its time-out, or after a stop, has been reported already.
    if (hasCode(error, 'handler_timeout', 'stopped')) rejected.catch(() => {})
    return rejected
  }
}
