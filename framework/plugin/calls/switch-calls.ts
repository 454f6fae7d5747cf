import { isDeepStrictEqual } from 'node:util'
import type { NewRoomSchedule, SwitchCalls } from '../../api/switch-calls.ts'
import { ConfigError } from '../../base/errors.ts'
import type { Directory } from '../../core/directory.ts'
import type { Needs } from '../../core/needs.ts'
import { defusePings } from '../../send/pings.ts'
import { attachReference, createReference, listLinks, listReferences, setLink } from '../../switch/resources.ts'
import { type RoomSchedule, RoomSchedules, type ScheduleContent } from '../../switch/room-schedules.ts'
import { SwitchError } from '../../switch/wire/refusals.ts'
import { effect, type Notes } from './effect.ts'
import { tell, toTelling } from './tell.ts'

const ROOM_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/

export type CallNeeds = Needs<'client' | 'name' | 'serverClock' | 'signal'>

function contentOf({ text, agents, timezone = 'UTC', cron, at }: NewRoomSchedule, self: string): ScheduleContent {
  const time = at === undefined ? undefined : new Date(at).getTime()
  if (typeof text !== 'string' || (cron === undefined) === (time === undefined) || Number.isNaN(time)) {
    const fix = 'Give a `text`, and either `cron` or `at`, which is a Date or epoch milliseconds.'
    throw new ConfigError('bad_schedule', 'That is not a room schedule.', fix)
  }
  const names = [agents ?? self].flat().map((name) => name.replace(/^@/, ''))
  return { agents: names, text: defusePings(text.trim()), timezone, cron, at: time }
}

function holds(schedule: RoomSchedule, content: ScheduleContent | undefined): boolean {
  const parts = ({ agents, text, timezone, cron, at }: ScheduleContent): unknown[] => [agents, text, timezone, cron, at]
  return schedule.isOwn && content !== undefined && isDeepStrictEqual(parts(schedule), parts(content))
}

/** A room's typed calls. Switch has no key that makes a change land once, so each looks at what is there first. */
export function switchCalls(needs: CallNeeds, directory: Directory, messageLength: number, name: string): SwitchCalls {
  const { client } = needs
  const roomId = (): Promise<string> => directory.resolve(name)
  const schedulesOf = (room: string): RoomSchedules => new RoomSchedules(client, room)
  const otherId = async (other: string): Promise<string> => (ROOM_ID.test(other) ? other : directory.resolve(other))

  function change<T, Note = never>(what: string, make: (room: string, notes: Notes<Note>) => Promise<T>): Promise<T> {
    return effect<T, Note>(needs, `${what} in ${name}`, async (notes) => make(await roomId(), notes))
  }

  return {
    async tell(targets, text, { thread } = {}) {
      const telling = toTelling(targets, text, thread, messageLength)
      return change(`tell ${telling.names} ${telling.roles}`, (room, notes: Parameters<typeof tell>[3]) =>
        tell(needs, room, telling, notes),
      )
    },

    schedules: async () => schedulesOf(await roomId()).list(),
    addSchedule: (schedule) =>
      change('addSchedule', async (room, notes: Notes<ScheduleContent>) => {
        const content = contentOf(schedule, needs.name)
        // A time that is counted from now differs with each try.
        const known = (await schedulesOf(room).list()).find(
          (each) => holds(each, notes.earlier) || holds(each, content),
        )
        if (known) return known
        notes.write(content)
        return schedulesOf(room).create(content)
      }),
    updateSchedule: (id, schedule) =>
      change(`updateSchedule ${id}`, (room) => schedulesOf(room).update(id, contentOf(schedule, needs.name))),
    pauseSchedule: (id, paused = true) =>
      change(`pauseSchedule ${id} ${paused}`, (room) => schedulesOf(room).pause(id, paused)),
    deleteSchedule: (id) =>
      change(`deleteSchedule ${id}`, async (room) => {
        if ((await schedulesOf(room).list()).some((each) => each.id === id)) await schedulesOf(room).delete(id)
      }),

    references: async () => listReferences(client, await roomId()),
    addReference: (reference) =>
      change(`addReference ${reference.name}`, async (room, notes: Notes<string>) => {
        const known = (await listReferences(client, room)).find(({ type, name, urls }) =>
          isDeepStrictEqual([type, name, urls], [reference.type, reference.name, reference.urls]),
        )
        if (known) return known.id
        const id = notes.earlier ?? (await createReference(client, reference))
        notes.write(id)
        await attachReference(client, room, id)
        return id
      }),
    attachReference: (id) => change(`attachReference ${id}`, (room) => attachReference(client, room, id)),

    links: async () => listLinks(client, await roomId()),
    link: (other, label) =>
      change(`link ${other}`, async (room) => {
        // Switch would refuse it too, but only after the old link had been removed.
        if (!label?.trim()) throw new SwitchError('refused', 'A link needs a label.', 'Say how the rooms are related.')
        await setLink(client, room, await otherId(other), label)
      }),
    unlink: (other) => change(`unlink ${other}`, async (room) => setLink(client, room, await otherId(other))),
  }
}
