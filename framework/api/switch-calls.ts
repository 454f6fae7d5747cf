import type { NewReference, Reference, RoomLink } from '../switch/resources.ts'
import type { RoomSchedule } from '../switch/room-schedules.ts'

export interface Targets {
  /** Agents, their aliases, or people, as `participants` names them. */
  names?: string[]
  /** Each reaches whoever holds the role now. */
  roles?: string[]
}

/** Later servers may give others. */
export type TargetStatus =
  'live' | 'awaiting_manual_poll' | 'no_session' | 'disconnected' | 'not_permitted' | (string & {})

export interface Told {
  id: string
  /** By agent's name. Empty if Switch's answer was lost, and a later try found the message in the room. */
  statuses: Record<string, TargetStatus>
}

export type NewRoomSchedule = {
  /** At most 4,000 characters. */
  text: string
  /** Whom it mentions. Defaults to this agent. */
  agents?: string[]
  /** The zone that `cron` is read in. Defaults to UTC. */
  timezone?: string
} & ({ cron: string; at?: undefined } | { at: number | Date; cron?: undefined })

/** What Switch keeps for a room. In a handler, each change is made once, whatever the number of tries. */
export interface SwitchCalls {
  /** Posts one message that mentions the targets, and says which agents it reached. Refused if one is not in the room. */
  tell(targets: Targets, text: string, options?: { thread?: string }): Promise<Told>
  /** Switch's own timed messages, from 0.32. */
  schedules(): Promise<RoomSchedule[]>
  /** Gives the one that this agent has already, if it is the same in every way. */
  addSchedule(schedule: NewRoomSchedule): Promise<RoomSchedule>
  updateSchedule(id: string, schedule: NewRoomSchedule): Promise<RoomSchedule>
  /** With `false`, resumes it from now. */
  pauseSchedule(id: string, paused?: boolean): Promise<RoomSchedule>
  deleteSchedule(id: string): Promise<void>
  references(): Promise<Reference[]>
  /** Creates a reference and attaches it, unless the room has one of that type, name and addresses. Gives its id. */
  addReference(reference: NewReference): Promise<string>
  attachReference(id: string): Promise<void>
  links(): Promise<RoomLink[]>
  /** Points this room at another, or changes the label. A room that the agent is not in is given by id. */
  link(room: string, label: string): Promise<void>
  unlink(room: string): Promise<void>
}
