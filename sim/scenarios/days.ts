// Ordinary life: routines, bedtimes and the two optional kindnesses.
import { DAY, MINUTE } from '../../agents/keeper/time.ts'
import { isWithinHours, localTime } from '../../framework/base/local-time.ts'
import { check, type FriendPlan, type Scenario } from './scenario.ts'

const BEDTIME = { start: '01:00', end: '06:00' }
const LINES_A_DAY = 1_500

const living = (timezone: string, area: string, routine: string[], config: FriendPlan['config'] = {}): FriendPlan => ({
  config: { timezone, area, bedtime: BEDTIME, ...config },
  routine,
  plays: true,
})
const inBengaluru = living.bind(null, 'Asia/Kolkata')

const one_timezone_day: Scenario = {
  about: 'three routines in Bengaluru for a day, with nobody up at night',
  stretched: true,
  friends: {
    north: inBengaluru('Hebbal', ['07:00-08:30', '11:30-13:00', '16:30-18:00', '22:00-23:30']),
    east: inBengaluru('Whitefield', ['08:00-10:00', '12:30-15:00', '17:30-20:00']),
    west: inBengaluru('Vijayanagar', ['09:30-12:00', '14:30-17:00', '19:30-22:30']),
  },
  async play(world) {
    await world.advance('24h')
    const { stops, stats } = await world.journey()
    check(stops.length >= 10 && stats.favors_left >= 2, 'ten visits and two favors')
    check(stats.handoffs >= 2 && stops.every(({ departure }) => departure === 'graceful'), 'only graceful hand-ons')
    check(world.ledgerMessages().length <= LINES_A_DAY, `at most ${LINES_A_DAY} ledger lines`)
    return undefined
  },
}

const CITIES = {
  north: living('America/Toronto', 'Toronto', ['08:00-12:00', '17:00-21:00']),
  east: living('Asia/Kolkata', 'Bengaluru', ['07:00-12:30', '19:00-22:00']),
  west: living('Europe/Berlin', 'Berlin', ['07:30-13:30', '18:30-23:30']),
}

const three_cities_day: Scenario = {
  about: 'Hermit follows the daylight from Bengaluru to Berlin and Toronto',
  stretched: true,
  friends: CITIES,
  async play(world) {
    await world.advance('24h')
    const { stops, stats, shell } = await world.journey()
    check(stats.handoffs >= 3 && stats.favors_left >= 2 && stats.favors_done >= 1, 'hand-ons and favors')
    check(new Set(stops.map(({ host }) => host)).size === 3, 'a visit to every city')
    for (const piece of shell) {
      const arrived = Date.parse(stops.find(({ stop_id }) => stop_id === piece.stop_id)?.arrived_at ?? '')
      const zone = world.friend(piece.host).plan.config?.timezone ?? 'UTC'
      check(piece.hour === Number.parseInt(localTime(arrived, zone).time, 10), "each piece to have its host's hour")
    }
    return undefined
  },
}

const simultaneous_wake: Scenario = {
  about: 'three friends sit down in the same second',
  friends: { north: {}, east: {}, west: {} },
  async play(world) {
    for (const friend of world.friends) friend.sit()
    await world.advance('2m')
    const holder = await world.agreedHolder()
    await world.advance('10m')
    check(holder && holder === (await world.agreedHolder()), 'one holder, who stays')
    check((await world.journey()).stops.length === 1, 'a single visit')
    return `${holder} won`
  },
}

const nobody_awake: Scenario = {
  about: 'six hours with nobody there, but for one nudge of a mouse',
  stretched: true,
  friends: { north: {}, east: {} },
  async play(world) {
    await world.advance('1h')
    world.friend('north').sit()
    await world.advance('1s')
    world.friend('north').leave()
    await world.advance('5h')
    check((await world.journey()).stops.length === 0, 'no visit')
    check(world.denMessages().length === 0, 'silence in the den')
    return undefined
  },
}

const bedtime_eviction: Scenario = {
  about: 'two night owls are each sent to bed while they have Hermit',
  start: '2026-11-05T17:00:00Z',
  stretched: true,
  friends: {
    north: { config: { timezone: 'Asia/Kolkata', bedtime: BEDTIME } },
    east: { config: { timezone: 'Asia/Kolkata', bedtime: { start: '03:00', end: '05:00' } } },
  },
  async play(world) {
    await world.bring('north')
    world.friend('east').sit()
    await world.advance('5h')
    for (const friend of world.friends) check((await friend.status()).state === 'BEDTIME_LOCK', 'both to be in bed')
    await world.advance('7h')
    const local = (time: string | null): string => (time ? localTime(Date.parse(time), 'Asia/Kolkata').time : 'now')
    const { stops } = await world.journey()
    const night = stops.slice(1).map((stop) => `${stop.host} ${local(stop.arrived_at)}-${local(stop.left_at)}`)
    check(local(stops[0]?.left_at ?? null) === '01:00', 'north to lose Hermit at 01:00')
    check(night.join() === 'east 01:00-03:00,east 05:00-now', `east to host until bedtime and after, not ${night}`)
    check(stops.filter(({ departure }) => departure === 'bedtime').length === 2, 'two evictions')
    return 'evicted at 01:00 and 03:00'
  },
}

const flapping_presence: Scenario = {
  about: 'one friend comes and goes every five minutes beside a steady one',
  stretched: true,
  friends: { north: { config: { idleAfter: '1m' } }, east: {} },
  async play(world) {
    const flapper = await world.bring('north')
    world.friend('east').sit()
    for (let flap = 0; flap < 24; flap++) {
      flapper.leave()
      await world.advance('5m')
      flapper.sit()
      await world.advance('5m')
    }
    const { stops } = await world.journey()
    check(stops.map(({ host }) => host).join() === 'north,east', 'one hand-on and no ping-pong')
    const stayed = Date.parse(stops[0]?.left_at ?? '') - Date.parse(stops[0]?.arrived_at ?? '')
    check(stayed >= 10 * MINUTE - 1_000, 'the minimum stay to be served')
    return undefined
  },
}

const overlap_finder: Scenario = {
  about: 'three days of routines, from which Hermit finds times to meet',
  stretched: true,
  friends: Object.fromEntries(
    Object.entries(CITIES).map(([host, plan]) => [host, { ...plan, config: { ...plan.config, overlap: true } }]),
  ),
  async play(world) {
    await world.advance('36h')
    for (const friend of world.friends) await friend.restart()
    await world.advance('36h')
    const suggestions = world.lines('OVERLAP_SUGGESTED')
    check((await world.journey()).stats.handoffs >= 6 && suggestions.length >= 2, 'six hand-ons and two suggestions')
    for (const [index, { host, at, data }] of suggestions.entries()) {
      check(data.hosts.includes(host), 'the holder to be one of the pair')
      for (const friend of data.hosts) {
        const zone = world.friend(friend).plan.config?.timezone ?? 'UTC'
        const edges = [Date.parse(data.window_start), Date.parse(data.window_end) - 1]
        check(!edges.some((time) => isWithinHours(time, zone, BEDTIME)), 'no window in bedtime')
      }
      for (const earlier of suggestions.slice(0, index)) {
        const pause = earlier.data.hosts.join() === data.hosts.join() ? 3 * DAY : DAY / 4
        check(at - earlier.at >= pause - 1_000, 'suggestions to be spaced out')
      }
    }
    return `${suggestions.length} suggestions`
  },
}

const quiet_friend: Scenario = {
  about: 'a friend hosts once and is not seen for four days',
  stretched: true,
  friends: {
    north: inBengaluru('Hebbal', ['08:00-13:00'], { nudge: true }),
    east: inBengaluru('Whitefield', ['12:00-20:00'], { nudge: true }),
    west: {},
  },
  async play(world) {
    await (await world.bring('west')).stop()
    for (let day = 0; day < 4; day++) {
      await world.advance('24h')
      for (const friend of world.friends) if (friend.running) await friend.restart()
    }
    const nudges = world.lines('NUDGE_SENT')
    check((await world.journey()).stats.handoffs >= 6, 'six hand-ons')
    check(nudges.map(({ data }) => data.target_host).join() === 'west', 'exactly one nudge, about west')
    check(world.denMessages().filter((text) => text.includes('not seen West')).length === 1, 'one request in the den')
    return `one nudge after ${nudges[0]?.data.days_since_hosted} days, with daily restarts`
  },
}

export const days = {
  one_timezone_day,
  three_cities_day,
  simultaneous_wake,
  nobody_awake,
  bedtime_eviction,
  flapping_presence,
  overlap_finder,
  quiet_friend,
}
