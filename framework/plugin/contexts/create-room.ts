import type { Posted, Room } from '../../api/room.ts'
import type { SwitchCalls } from '../../api/switch-calls.ts'
import { hasCode, SwitchAgentsError } from '../../base/errors.ts'
import { newId } from '../../base/ids.ts'
import type { Directory } from '../../core/directory.ts'
import type { Needs } from '../../core/needs.ts'
import { Attempt } from '../../dispatch/attempt.ts'
import { readThread, toMessage } from '../../switch/messages/history.ts'
import { formatLine } from '../../switch/messages/lines.ts'
import type { ActivityCards } from '../calls/activity.ts'
import type { RoomAsking } from './asking.ts'
import type { Poster, Sending } from './poster.ts'

// Chat apps drop the typing sign after a few seconds.
const TYPING_EVERY = 4_000

interface RoomParts {
  directory: Directory
  poster: Poster
  asking: RoomAsking
  activity: ActivityCards
  calls: SwitchCalls
}

/** The `Room` that plugins see, for a room given by name or id. */
export function createRoom(
  needs: Needs<'client' | 'clock' | 'name' | 'random' | 'signal'>,
  { directory, poster, asking, activity, calls }: RoomParts,
  name: string,
): Room {
  const { client, clock } = needs
  const roomId = (): Promise<string> => directory.resolve(name)

  function untilSent({ sent, isPending }: Sending): Promise<Posted> {
    const waiting = (isPending && Attempt.current(needs)?.wait(sent)) || sent
    waiting.catch(() => {})
    return waiting
  }

  async function findDocument(title: string): Promise<{ room: string; id: string | undefined }> {
    const room = await roomId()
    return { room, id: (await client.documents(room)).find((document) => document.name === title)?.id }
  }

  const self: Room = {
    ...calls,
    get name() {
      return directory.nameOf(directory.find(name) ?? name)
    },
    get id() {
      const id = directory.find(name)
      if (id) return id
      throw directory.unknown(name)
    },
    post: (text, options = {}) => rejectInstead(() => untilSent(poster.text(name, text, options))),
    send: (line, data, { thread, ...options } = {}) =>
      rejectInstead(() => {
        const at = clock.now()
        const body = formatLine(line, { id: newId('evt', at, needs.random), at, host: needs.name, data })
        const content = JSON.stringify([line.tag, line.type, data])
        return untilSent(poster.enqueue(name, [[{ body, thread }]], { ...options, content }))
      }),
    ask: (text, options) => asking.ask(name, text, options),
    approve: (title, options) => asking.approve(name, title, options),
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
    async working(work, { label } = {}) {
      const attempt = Attempt.current(needs)
      const id = directory.find(name)
      if (!attempt || !id) return self.typing(work)
      let isOver = false
      const type = (): unknown => isOver || attempt.signal.aborted || self.typing(() => working).catch(() => {})
      const working = activity.show(attempt.entry, id, label, work, type).finally(() => {
        isOver = true
      })
      return working
    },
    async history({ thread, limit, before } = {}) {
      const room = await roomId()
      const entries = thread
        ? await readThread((window) => client.history(room, window), thread)
        : (await client.history(room, { limit: limit ?? 50, before })).entries
      const messages = await client.asPosted(entries.filter(({ kind }) => kind === 'message').map(toMessage))
      if (!thread) return messages
      return messages
        .filter(({ timestamp }) => before === undefined || timestamp < before)
        .slice(-(limit ?? messages.length))
    },
    download: async ({ ref }, options) => client.download(await roomId(), ref, options?.signal),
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
      return Attempt.current(needs)?.request(delegate) ?? delegate()
    },
  }
  return self
}

/** Unlike `async`, this hands back the very promise, which is already marked as handled. */
function rejectInstead<T>(work: () => Promise<T>): Promise<T> {
  try {
    return work()
  } catch (error) {
    const rejected = Promise.reject(error)
    // A handler that goes on after its time-out, or after a stop, has been reported already.
    if (hasCode(error, 'handler_timeout', 'stopped', 'cancelled')) rejected.catch(() => {})
    return rejected
  }
}
