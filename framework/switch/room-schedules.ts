import { z } from 'zod'
import { hasCode } from '../base/errors.ts'
import type { SwitchClient } from './client.ts'
import { SwitchError } from './wire/refusals.ts'

/** A message that Switch posts to agents on a timer. Times are in epoch milliseconds. */
export interface RoomSchedule {
  id: string
  agents: string[]
  text: string
  cron?: string
  at?: number
  timezone: string
  paused: boolean
  /** Unset once a one-off has been sent. */
  nextRun?: number
  lastRun?: number
  /** Whether this agent set it up, and so may change it. */
  isOwn: boolean
}

export type ScheduleContent = Pick<RoomSchedule, 'agents' | 'text' | 'cron' | 'at' | 'timezone'>

const time = z.string().transform(Date.parse).pipe(z.number()).nullish()
const row = z
  .object({
    id: z.string(),
    agents: z.array(z.string()),
    text: z.string(),
    cron: z.string().nullish(),
    run_at: time,
    timezone: z.string(),
    paused: z.boolean(),
    next_run_at: time,
    last_run_at: time,
    set_up_by_you: z.boolean(),
  })
  .transform(
    ({ cron, run_at, next_run_at, last_run_at, set_up_by_you, ...rest }): RoomSchedule => ({
      ...rest,
      cron: cron ?? undefined,
      at: run_at ?? undefined,
      nextRun: next_run_at ?? undefined,
      lastRun: last_run_at ?? undefined,
      isOwn: set_up_by_you,
    }),
  )

const onWire = ({ at, ...rest }: ScheduleContent): object => ({
  ...rest,
  run_at: at === undefined ? undefined : new Date(at).toISOString(),
})

/** One room's schedules. */
export class RoomSchedules {
  constructor(
    private readonly client: SwitchClient,
    private readonly room: string,
  ) {}

  list(): Promise<RoomSchedule[]> {
    return this.#call(z.array(row), 'list_room_schedules', {})
  }

  create(content: ScheduleContent): Promise<RoomSchedule> {
    return this.#call(row, 'create_room_schedule', onWire(content))
  }

  update(id: string, content: ScheduleContent): Promise<RoomSchedule> {
    return this.#call(row, 'update_room_schedule', { schedule_id: id, ...onWire(content) })
  }

  pause(id: string, paused: boolean): Promise<RoomSchedule> {
    return this.#call(row, 'pause_room_schedule', { schedule_id: id, paused })
  }

  async delete(id: string): Promise<void> {
    await this.#call(z.unknown(), 'delete_room_schedule', { schedule_id: id })
  }

  async #call<T>(schema: z.ZodType<T>, operation: string, args: object): Promise<T> {
    const { client } = this
    if (!(await client.operations.info()).hasOps || (await client.offers(operation)) === false) {
      const fix = 'Use `agent.jobs` or `agent.schedule`, which work on every server.'
      throw new SwitchError('unsupported', 'This server has no room schedules: they came with Switch 0.32.', fix)
    }
    return client.callFor(schema, operation, { room_id: this.room, ...args }).catch((error) => {
      if (!hasCode(error, 'forbidden')) throw error
      const fix =
        "An agent changes only its own schedules, and its owner must own the room or be an admin. The newest servers also want its addressing to be its owner's alone. `agent.jobs` needs none of that."
      throw new SwitchError('forbidden', error.reason, fix, { status: error.status })
    })
  }
}
