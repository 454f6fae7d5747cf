import type { SafetyRules } from '../../../framework/group/lease/rules.ts'
import { Player } from './player.ts'
import { type Outcome, Referee } from './run.ts'
import { LeaseWorld } from './world.ts'

const isA = (type: string, body: string): boolean => body.includes(`"type":"${type}"`)

function ask(player: Player, referee: Referee): void {
  const member = player.member ?? player.start()
  void member.acquire().then((grant) => referee.granted(player, grant))
}

/**
 * A schedule that chance rarely finds. One member stalls just after claiming, a second takes it for dead, and both
 * post `won`. The first one's lands `lateBy` ms later, just as the second is cut off and a third asks for the lease.
 */
export async function runCrossedWins(lateBy: number, rules?: SafetyRules): Promise<Outcome> {
  const world = new LeaseWorld(1, 'none', rules)
  const { clock } = world
  const stalled = new Player(world, 'stalled', () => 0)
  const second = new Player(world, 'second', () => 1)
  const third = new Player(world, 'third', () => 0)
  const referee = new Referee(world, [stalled, second, third])

  second.holdBack = (body) => (isA('won', body) ? 2_500 : undefined)
  stalled.holdBack = (body) => {
    if (isA('claim', body)) stalled.laptop.freeze(11_000, false)
    if (!isA('won', body)) return undefined
    stalled.holdBack = () => undefined
    clock.after(lateBy, () => {
      second.cutOffUntil = Number.POSITIVE_INFINITY
      ask(third, referee)
    })
    return lateBy
  }
  third.start()
  ask(stalled, referee)
  clock.after(1_000, () => ask(second, referee))
  await clock.advance(90_000)
  return referee.outcome
}

/** A newcomer whose reads stop short of the holder's lines asks for the lease. */
export async function runUnseenHolder(rules?: SafetyRules): Promise<Outcome> {
  const world = new LeaseWorld(1, 'none', rules)
  const holder = new Player(world, 'holder', () => 0)
  const newcomer = new Player(world, 'newcomer', () => 0)
  const referee = new Referee(world, [holder, newcomer])
  ask(holder, referee)
  await world.clock.advance(10_000)
  for (let count = 0; count < 20; count++) world.room.post('holder', 'Hello')
  newcomer.reach = 8
  holder.holdBack = (body) => (isA('keep', body) ? 1_000 : undefined)
  ask(newcomer, referee)
  await world.clock.advance(60_000)
  return referee.outcome
}

/** A holder with a TTL of a minute is cut off, and a member with the usual one asks for the lease. */
export async function runLongerTtl(rules?: SafetyRules): Promise<Outcome> {
  const world = new LeaseWorld(1, 'none', rules)
  const patient = new Player(world, 'patient', () => 0)
  const hasty = new Player(world, 'hasty', () => 0)
  const referee = new Referee(world, [patient, hasty])
  patient.ttl = 60_000
  ask(patient, referee)
  await world.clock.advance(70_000)
  patient.cutOffUntil = Number.POSITIVE_INFINITY
  ask(hasty, referee)
  await world.clock.advance(70_000)
  return referee.outcome
}
