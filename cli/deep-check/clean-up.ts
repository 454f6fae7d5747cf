import { z } from 'zod'
import { type Clock, sleep } from '../../framework/base/clock.ts'
import { hasCode, messageOf } from '../../framework/base/errors.ts'
import { SwitchError } from '../../framework/switch/wire/refusals.ts'
import type { KeyDoor } from '../../rooms/bootstrap/key-door.ts'
import { fail, type Outcome, ok, warn } from './outcome.ts'
import type { Scratch, ScratchAgent } from './scratch.ts'

const TRIES = 3
const LONGEST_WAIT = 5_000

const roomAdvice = (id?: string): string =>
  `Delete it on the gateway's Rooms page${id ? `, or with DELETE /gateway/rooms/${id}` : ''}.`
const AGENT_ADVICE = "Delete it on the gateway's Agents page."

/** Removes what the run made, and nothing else. Rooms go first, since archiving one takes a member's key. */
export async function cleanUp(scratch: Scratch): Promise<Outcome[]> {
  const deleted: string[] = []
  const left: Outcome[] = []
  for (const [name, id] of [...scratch.rooms]) {
    const remark = await removeRoom(scratch, name, id).catch((error) =>
      fail(`The room ${name} is left. ${reasonOf(error)} ${roomAdvice(id)}`),
    )
    if (remark) left.push(remark)
    else deleted.push(`the room ${name}`)
    scratch.rooms.delete(name)
  }
  for (const [name, agent] of [...scratch.agents]) {
    await removeAgent(scratch, name, agent).then(
      () => deleted.push(`the agent ${name}`),
      (error) => left.push(fail(`The agent ${name} is left. ${reasonOf(error)} ${AGENT_ADVICE}`)),
    )
    scratch.agents.delete(name)
  }
  return deleted.length > 0 ? [ok(`Deleted ${new Intl.ListFormat('en-GB').format(deleted)}.`), ...left] : left
}

/** For a process that ends before `cleanUp` has finished. */
export function leftovers({ rooms, agents }: Scratch): string[] {
  return [
    ...[...rooms].map(([name, id]) => `The room ${name} may be left. ${roomAdvice(id)}`),
    ...[...agents.keys()].map((name) => `The agent ${name} may be left. ${AGENT_ADVICE}`),
  ]
}

/** Gives nothing if the room is deleted. */
async function removeRoom(scratch: Scratch, name: string, knownId: string | undefined): Promise<Outcome | undefined> {
  const { gateway, doors, link } = scratch
  const withAKey = <T>(use: (door: KeyDoor) => Promise<T>): Promise<T> =>
    firstThatWorks(
      link.clock,
      doors.map((door) => () => use(door)),
    )
  // Only this run's own rooms have a scratch agent in them.
  const ownRooms = (): Promise<{ id: string; name: string }[]> => withAKey(({ client }) => client.rooms())
  const id = knownId ?? (await ownRooms()).find((room) => room.name === name)?.id
  if (!id) return warn(`The room ${name} was asked for, and is not there. It may yet appear. ${roomAdvice()}`)
  let why = 'only a gateway login can delete a room.'
  if (gateway) {
    try {
      await firstThatWorks(link.clock, [() => gateway.call('DELETE', `/rooms/${id}`, z.unknown())])
      return undefined
    } catch (error) {
      // A try whose answer was lost may have deleted it. A 404 is no proof: the login may just not see the room.
      if (!(await ownRooms()).some((room) => room.id === id)) return undefined
      why = reasonOf(error)
    }
  }
  await withAKey(({ client }) => client.call('archive_room', { room_id: id }))
  return warn(`The room ${name} is archived, not deleted: ${why} ${roomAdvice(id)}`)
}

function removeAgent(scratch: Scratch, name: string, known: ScratchAgent | undefined): Promise<void> {
  const { gateway, link } = scratch
  let agent = known
  let wasAnswerLost = false
  const byKey = async (): Promise<void> => {
    // With no key that works, the agent may or may not exist. Registering its name again settles that.
    agent ??= await scratch.newKey(name, true)
    const { client } = agent.door
    try {
      await client.http.request('DELETE', client.path)
    } catch (error) {
      wasAnswerLost ||= hasCode(error, 'no_answer')
      if (!hasCode(error, 'unauthorized')) throw error
      // The earlier try deleted it, and its key with it.
      if (wasAnswerLost) return
      if (agent !== known) throw error
      agent = undefined
      await byKey()
    }
  }
  const byLogin = gateway ? [() => gateway.agentIds().then(() => gateway.deleteAgent(name))] : []
  return firstThatWorks(link.clock, [byKey, ...byLogin])
}

/** Tries each way in turn, a few times if its failure may pass. Rejects with the first way's failure. */
async function firstThatWorks<T>(clock: Clock, ways: (() => Promise<T>)[]): Promise<T> {
  const failures: unknown[] = []
  for (const [index, way] of ways.entries()) {
    for (let tries = 1; tries <= TRIES; tries++) {
      try {
        return await way()
      } catch (error) {
        failures[index] = error
        if (!(error instanceof SwitchError && error.transient) || tries === TRIES) break
        await sleep(clock, Math.min(error.retryAfter ?? tries * 1_000, LONGEST_WAIT))
      }
    }
  }
  throw failures[0]
}

function reasonOf(error: unknown): string {
  return error instanceof SwitchError ? error.reason : messageOf(error)
}
