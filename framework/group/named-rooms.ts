import type { Role } from '../api/room.ts'
import type { Directory } from '../core/directory.ts'
import type { Roles } from '../core/roles.ts'
import { Attempt } from '../dispatch/attempt.ts'
import type { Intake } from '../receive/intake.ts'
import type { Reconciler } from '../receive/reconciler.ts'
import type { Outbox } from '../send/outbox.ts'
import type { Message } from '../switch/messages/events.ts'

/** The agent's rooms as leases and ledgers use them, by name. */
export interface NamedRooms {
  /** Waits until the rooms are known. Rejects if the agent is in no room of this name. */
  idOf(room: string): Promise<string>
  role(room: string, name: string): Role
  /** Puts `body` in the outbox as it is, at once and in the current transaction. Gives the message's id when it is sent. */
  post(room: string, body: string): Promise<string>
  /** Calls back inside the inbox's transaction with the room's messages from others, live or recovered, at least once each. */
  onMessages(room: string, listener: (messages: Message[]) => void): void
  onJoin(room: string, listener: () => void): void
  /** Events may have been lost for good in this room. */
  onGap(room: string, listener: () => void): void
}

export function namedRooms(parts: {
  directory: Directory
  intake: Intake
  outbox: Outbox
  reconciler: Reconciler
  roles: Roles
}): NamedRooms {
  const { directory, intake, outbox, reconciler, roles } = parts
  return {
    idOf: (room) => directory.resolve(room),
    role: (room, role) => roles.role(room, role),
    post(room, body) {
      const add = (id: string): Promise<string> => Promise.resolve(Attempt.outside(() => outbox.add(id, { body })))
      const id = directory.find(room)
      return id ? add(id) : directory.resolve(room).then(add)
    },
    onMessages: (room, listener) =>
      void intake.messages.add((id, messages) => id === directory.find(room) && listener(messages)),
    onJoin: (room, listener) => void intake.joins.add((id) => id === directory.find(room) && listener()),
    onGap: (room, listener) => void reconciler.gaps.add((id) => id === directory.find(room) && listener()),
  }
}
