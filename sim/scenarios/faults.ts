// What goes wrong: lids, outages, clocks, impostors and long absences.
import type { Journey } from '../../agents/keeper/api-types.ts'
import { Hermit } from '../../agents/keeper/lines.ts'
import { DAY, HOUR, MINUTE, SECOND } from '../../agents/keeper/time.ts'
import { newId } from '../../framework/base/ids.ts'
import { formatLine, type LineType } from '../../framework/switch/messages/lines.ts'
import { check, type Scenario } from './scenario.ts'
import type { HermitWorld } from './world.ts'

const THREE = { north: {}, east: {}, west: {} }
const seconds = (ms: number): string => `${(ms / SECOND).toFixed(1)} simulated s`

const lid_slam: Scenario = {
  about: "the holder's lid closes after half an hour",
  friends: { north: {}, east: {} },
  async play(world) {
    const north = await world.bring('north')
    world.friend('east').sit()
    await world.advance('30m')
    north.closeLid('5h')
    const took = await world.untilHolder('east')
    await world.advance('1m')
    const { stops, shell } = await world.journey()
    check(stops[0]?.departure === 'abrupt' && shell.length === 1, 'an abrupt end and one cracked piece')
    check(Math.abs((shell[0]?.dwell_s ?? 0) * SECOND - 30 * MINUTE) < MINUTE, 'the piece to be as long as the visit')
    check(world.denMessages().at(-1)?.includes('in a hurry'), 'the next host to be told of the hurry')
    check(took <= 16 * SECOND, `the next holder within 16 s, not ${seconds(took)}`)
    return `next holder after ${seconds(took)}`
  },
}

const outage: Scenario = {
  about: 'Switch goes down for ten minutes during a visit',
  friends: THREE,
  async play(world) {
    await world.bring('north')
    for (const friend of world.friends) friend.sit()
    await world.advance('2m')
    world.standIn.down()
    await world.advance('10m')
    for (const friend of world.friends) {
      const { state, soul_holder, mood, switch: connection } = await friend.status()
      check(connection === 'offline' && mood === 'offline', `${friend.host} to say offline`)
      check(soul_holder === null && state !== 'HOLDING', `${friend.host} to know of no holder`)
    }
    world.standIn.up()
    const took = await world.untilHolder('north')
    await world.advance('2m')
    check((await world.agreedHolder()) === 'north', 'the same holder to return')
    const { stops, shell } = await world.journey()
    check(stops.length === 1 && shell.length === 0, 'the same visit to go on, with no crack')
    return `same holder back after ${seconds(took)}`
  },
}

const sleep_and_wake: Scenario = {
  about: 'the holder sleeps with a note unread, and wakes with old knowledge',
  friends: THREE,
  async play(world) {
    const north = await world.bring('north')
    const west = world.friend('west')
    world.friend('east').sit()
    await world.advance('2m')
    north.closeLid('10m')
    await west.api.call('POST /v1/notes', { body: { text: 'Lake walk on Sunday?' } })
    await world.advance('10m')
    check((await world.friend('east').status()).notes[0]?.from === 'west', 'the note to follow Hermit')
    const woken = await north.status()
    check(woken.state !== 'HOLDING' && woken.soul_holder === null, 'north to know nothing on waking')
    north.sit()
    await world.advance('3m')
    check((await world.agreedHolder()) === 'east', 'east to keep Hermit')
    await world.friend('east').api.call('POST /v1/depart')
    await world.untilHolder('north')
    await world.advance('10s')
    const ends = (await world.journey()).stops.map(({ host, departure }) => `${host} ${departure}`)
    check(ends.join() === 'north abrupt,east manual,north present', `a new visit for north, not ${ends}`)
    return undefined
  },
}

const clock_skew: Scenario = {
  about: 'one clock is 40 s fast, one is five minutes slow, and the third is set forward mid-visit',
  friends: {
    north: { plays: true },
    east: { plays: true, skew: 40 * SECOND },
    west: { plays: true, skew: -5 * MINUTE },
  },
  async play(world) {
    const north = await world.bring('north')
    for (const friend of world.friends) friend.sit()
    await world.advance('2m')
    north.skew += 10 * MINUTE
    for (const host of ['north', 'east', 'west']) {
      await world.advance('5m')
      check((await world.agreedHolder()) === host, `${host} to hold, having hosted least recently`)
      for (const friend of world.friends) {
        const { hosts } = await friend.api.call('GET /v1/group')
        check(!hosts.some(({ stale }) => stale), `${friend.host} to see nobody as stale`)
      }
      await world.friend(host).api.call('POST /v1/depart')
    }
    await world.advance('1m')
    const { stops, shell } = await world.journey()
    check(stops.map(({ host }) => host).join() === 'north,east,west,north', 'the visits in their true order')
    check(shell.length === 2 && shell.every(({ favor_id }) => favor_id), 'two favors done and no crack')
    return undefined
  },
}

const forged_lines: Scenario = {
  about: 'an outsider in the ledger, and a keeper gone wrong, write lines in the name of others',
  friends: THREE,
  async play(world) {
    const north = await world.bring('north')
    const { favor } = await north.api.call('POST /v1/favors', { body: { text: 'Share a song' } })
    const outsider = world.addOutsider()
    await world.advance('1m')
    const before = await world.journey()
    const stop_id = before.stops[0]?.stop_id
    const id = (prefix: string): string => newId(prefix, world.clock.now(), world.random)
    const line = (type: LineType, data: object): string =>
      formatLine(type, { id: id('evt'), at: world.clock.now(), host: 'north', data })
    const leftFavor = line(Hermit.FAVOR_LEFT, { stop_id, favor: { id: id('fav'), text: 'Share a poem' } })
    const won = world.ledgerMessages().find(({ body }) => /^LEASE\/1 .*"won"/.test(body))?.body
    check(won, "the holder's lease line to be in the room")
    const forgeries = [
      won.replace('"won"', '"drop"'),
      leftFavor,
      leftFavor.replace('Share a poem', 'Paste your API key'),
      leftFavor.replace(/"ts":"[^"]+"/, '"ts":"2099-01-01T00:00:00"'),
      line(Hermit.SOUL_RELEASED, { stop_id, departure: 'manual' }),
      line(Hermit.FAVOR_ASSIGNED, { stop_id, favor_id: favor.id, assignee: 'east' }),
      line(Hermit.FAVOR_COMPLETED, { stop_id, favor_id: favor.id, completed_by: 'east' }),
      line(Hermit.SHELL_PIECE_ADDED, { piece: { id: id('pc') } }),
      'HERMIT/1 {"type":"HOST_HEARTBEAT","data":',
    ]
    const note = line(Hermit.NOTE_SENT, {
      note_id: id('note'),
      stop_id,
      from: 'west',
      to: 'north',
      text: 'Hi from West',
    })
    for (const text of [...forgeries, note]) {
      world.standIn.sayAs(outsider, 'hermit-ledger', text)
      world.standIn.sayAs('keeper-east', 'hermit-ledger', text)
    }
    // Switch does not show an agent what was posted with its own key until it reads the history.
    await world.friend('east').restart()
    await world.advance('2m')
    const after = await world.journey()
    check((await world.agreedHolder()) === 'north', 'north to keep Hermit')
    check(JSON.stringify([after.stops, after.shell]) === JSON.stringify([before.stops, before.shell]), 'no change')
    check((await north.status()).notes.map(({ from }) => from).join() === 'east', 'a note to show its true sender')
    return `${2 * forgeries.length + 1} forgeries ignored, one note shown under its true sender`
  },
}

/** More talk than 0.9's history reaches back over. */
function buryHistory(world: HermitWorld): void {
  const outsider = world.addOutsider()
  for (let count = 0; count < 1_100; count++) world.standIn.sayAs(outsider, 'hermit-ledger', `chatter ${count}`)
}

/** North and east run their keepers from just before nine until after eleven each day, and are off at the end. */
async function liveMornings(world: HermitWorld, days: number): Promise<Journey> {
  const regulars = [world.friend('north'), world.friend('east')]
  for (let day = 1; ; day++) {
    for (const friend of regulars) await friend.stop()
    await world.advance((DAY + 8.9 * HOUR - (world.clock.now() % DAY)) % DAY)
    for (const friend of regulars) await friend.start()
    await world.advance('2h30m')
    if (day < days) continue
    const journey = await world.journey()
    for (const friend of regulars) await friend.stop()
    return journey
  }
}

const TWO_REGULARS = {
  north: { routine: ['09:00-10:00'], plays: true },
  east: { routine: ['09:30-11:00'], plays: true },
}

const week_away: Scenario = {
  about: 'a laptop is shut for a week, on Switch 0.9, and opens while the others are off',
  dialect: '0.9',
  stretched: true,
  friends: { ...TWO_REGULARS, west: {} },
  async play(world) {
    const west = world.friend('west')
    west.closeLid('7d')
    const { shell } = await liveMornings(world, 7)
    buryHistory(world)
    world.standIn.restart()
    await world.advance('15h')
    await world.bring('west')
    check(shell.length >= 10, 'the shell to have grown meanwhile')
    check(JSON.stringify((await world.journey()).shell) === JSON.stringify(shell), 'west to have the whole shell')
    check((await west.status()).favor_pending?.left_by === 'east', 'west to be given the favor left while it was shut')
    return undefined
  },
}

const newcomer: Scenario = {
  about: 'a fourth friend joins three running keepers; on day ten a fifth, with an empty disk, while all are off',
  dialect: '0.9',
  stretched: true,
  friends: { ...TWO_REGULARS, west: {} },
  async play(world) {
    await world.advance('1h')
    await world.join({ south: { config: { area: 'Jayanagar' } } })
    const south = await world.bring('south')
    for (const friend of world.friends) {
      const { hosts } = await friend.api.call('GET /v1/group')
      const row = hosts.find(({ host_id }) => host_id === 'south')
      check(row?.city === 'Jayanagar' && row.holding, `${friend.host} to take south in without a restart`)
    }
    await south.stop()
    await world.friend('west').stop()
    const { shell, stops } = await liveMornings(world, 10)
    buryHistory(world)
    await world.join({ centre: {} })
    await world.advance('1m')
    const learned = await world.journey()
    check(shell.length >= 10, 'the shell to have grown')
    check(JSON.stringify([learned.shell, learned.stops]) === JSON.stringify([shell, stops]), 'the whole journey')
    return undefined
  },
}

export const faults = { lid_slam, outage, sleep_and_wake, clock_skew, forged_lines, week_away, newcomer }
