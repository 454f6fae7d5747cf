import type { Needs, Shared } from '../core/needs.ts'
import type { NamedRooms } from './named-rooms.ts'

/** What a part of a lease or a ledger uses of its agent: the rooms, and whatever else it names. */
export type Host<Key extends keyof Shared> = Needs<Key> & { readonly rooms: NamedRooms }

/** A lease or a ledger, and what the agent calls when it stops, while it can still reach Switch. */
export interface Running<T> {
  it: T
  stop(): Promise<unknown>
}
