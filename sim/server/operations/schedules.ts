import { z } from 'zod'
import { isoTime } from '../cards.ts'
import type { Agent, Room, Schedule } from '../model.ts'
import { arm, firstRun } from '../schedules.ts'
import { forbidden, Invalid } from '../wire.ts'
import { permitted } from '../world.ts'
import { type Caller, type Operations, operation, optionalText, text } from './operation.ts'

const LONGEST_TEXT = 4_000

const Content = z.object({ agents: z.array(text), text, timezone: text, cron: optionalText, run_at: optionalText })
const named = { room_id: text, schedule_id: text }

function view(schedule: Schedule, reader: Agent): object {
  const { id, agents, text, cron, runAt, timezone, paused, nextRunAt, lastRunAt, author } = schedule
  return {
    id,
    agents: agents.map(({ name }) => name),
    text,
    cron,
    run_at: isoTime(runAt),
    timezone,
    paused,
    next_run_at: isoTime(nextRunAt),
    last_run_at: isoTime(lastRunAt),
    set_up_by_you: author === reader,
  }
}

const answersOnlyItsOwner = ({ policy }: Agent): boolean =>
  Boolean(policy?.rules.length && policy.rules.every(({ users, agents }) => users.length + agents.length === 0))

function managed({ world, agent }: Caller, id: string): Room {
  const room = world.room(id)
  if (!room.members.has(agent)) throw forbidden('You can only set up schedules in a room you are in.')
  const hasOwnersRights = !world.traits.closedRooms || answersOnlyItsOwner(agent)
  if (hasOwnersRights && (room.owner === agent.owner || agent.owner.role === 'admin')) return room
  throw forbidden('Your owner has to be allowed to manage the room.')
}

function own(caller: Caller, input: { room_id: string; schedule_id: string }): [Room, Schedule] {
  const room = managed(caller, input.room_id)
  const schedule = room.schedules.get(input.schedule_id)
  if (!schedule) throw new Invalid(`Schedule not found: ${input.schedule_id}`)
  if (schedule.author !== caller.agent) throw forbidden('You can only change a schedule that you set up yourself.')
  return [room, schedule]
}

function checked({ world }: Caller, room: Room, input: z.infer<typeof Content>) {
  const { run_at, timezone, cron = null } = input
  if (run_at && !z.iso.datetime({ offset: true }).safeParse(run_at).success) {
    throw new Invalid(`run_at must be an ISO 8601 time with its offset, not '${run_at}'.`)
  }
  if (!input.text || [...input.text].length > LONGEST_TEXT) {
    throw new Invalid(`A schedule's text has 1 to ${LONGEST_TEXT} characters.`)
  }
  const members = new Map([...room.members.keys()].map((agent) => [agent.name, agent]))
  const names = input.agents.map((name) => name.replace(/^@/, ''))
  const absent = names.filter((name) => !members.has(name))
  if (absent.length > 0)
    throw new Invalid(`A schedule can only address agents in its room. Not here: ${absent.join(', ')}`)
  if (names.length === 0) throw new Invalid('A schedule has to address at least one agent.')
  const timing = { cron, timezone, runAt: run_at ? Date.parse(run_at) : null }
  const agents = names.flatMap((name) => members.get(name) ?? [])
  return { ...timing, agents, text: input.text, nextRunAt: firstRun(timing, world.clock.now()) }
}

function save({ world, agent }: Caller, room: Room, schedule: Schedule): object {
  room.schedules.set(schedule.id, schedule)
  arm(world, room, schedule)
  return view(schedule, agent)
}

export const scheduleOperations: Operations = {
  list_room_schedules: operation({ room_id: text }, ({ world, agent }, { room_id }) => {
    const room = world.room(room_id)
    if (!room.members.has(agent)) permitted(agent.owner, 'read', room)
    return [...room.schedules.values()].map((schedule) => view(schedule, agent))
  }),
  create_room_schedule: operation({ room_id: text, ...Content.shape }, (caller, input) => {
    const room = managed(caller, input.room_id)
    const fresh = { id: caller.world.uuid(), author: caller.agent, paused: false, lastRunAt: null }
    return save(caller, room, { ...fresh, ...checked(caller, room, input) })
  }),
  update_room_schedule: operation({ ...named, ...Content.shape }, (caller, input) => {
    const [room, schedule] = own(caller, input)
    return save(caller, room, Object.assign(schedule, checked(caller, room, input)))
  }),
  pause_room_schedule: operation({ ...named, paused: z.boolean() }, (caller, input) => {
    const [room, schedule] = own(caller, input)
    if (schedule.paused && !input.paused) schedule.nextRunAt = firstRun(schedule, caller.world.clock.now())
    schedule.paused = input.paused
    return save(caller, room, schedule)
  }),
  delete_room_schedule: operation(named, (caller, input) => {
    const [room, schedule] = own(caller, input)
    schedule.disarm?.()
    room.schedules.delete(schedule.id)
    return { ok: true }
  }),
}
