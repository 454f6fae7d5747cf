import type { Line } from '../../agents/keeper/lines.ts'
import { HOUR, iso, MINUTE } from '../../agents/keeper/time.ts'
import type { Random } from '../../framework/base/clock.ts'

const HOSTS = ['north', 'east', 'west']
export const KEEPERS = HOSTS.map((host) => `keeper-${host}`).sort()

/** SAMPLE lines that Hermit's protocol accepts: visits with favors, notes, chat, lid slams and the rarer kinds. */
export function longLife(length: number, random: Random, start = Date.UTC(2026, 0)): Line[] {
  const lines: Line[] = []
  let now = start
  let ids = 0
  const id = (prefix: string): string => `${prefix}_${String(++ids).padStart(26, '0')}`
  const chance = (odds: number): boolean => random() < odds
  const pick = (hosts: string[]): string => hosts[Math.floor(random() * hosts.length)] as string
  const write = (host: string, type: Line['type'], data: object): void =>
    void lines.push({ id: id('evt'), author: `keeper-${host}`, at: ++now, type, data } as Line)
  const profile = (host: string, city: string): void => {
    const place = { city, lat: null, lon: null, timezone: 'UTC', bedtime: false }
    write(host, 'HOST_PROFILE', { host_id: host, display_name: host, brain_provider: 'codex', ...place })
  }
  for (const host of HOSTS) profile(host, 'Home')
  let carried: string | undefined
  for (let turn = 0; lines.length < length; turn++) {
    // West is away for long spells, so its last visit is often an old one.
    const around = turn % 300 < 100 ? HOSTS : HOSTS.slice(0, 2)
    const host = pick(around)
    const other = pick(HOSTS.filter((name) => name !== host))
    const stop_id = id('stop')
    const onVisit = (type: Line['type'], data: object): void => write(host, type, { stop_id, ...data })
    const previous = { previous_host: null, previous_departure: null, previous_left_at: null }
    onVisit('ARRIVAL_ANNOUNCED', { fence: now, hour: 9, waited_ms: 0, favor_id: null, ...previous })
    onVisit('WEATHER_SEEN', { weather: { temp_c: turn % 30, code: 1 } })
    if (carried) onVisit('FAVOR_ASSIGNED', { favor_id: carried, assignee: host })
    if (carried && chance(0.6)) onVisit('FAVOR_COMPLETED', { favor_id: carried, completed_by: host })
    if (chance(0.6)) {
      carried = id('fav')
      onVisit('FAVOR_LEFT', { favor: { id: carried, text: `Share the song of day ${turn}` } })
    }
    while (chance(0.7)) onVisit('WORDS_HEARD', { from: other, text: `What a day for a walk, number ${turn}` })
    if (chance(0.3)) {
      const note_id = id('note')
      write(other, 'NOTE_SENT', { note_id, stop_id, from: other, to: host, text: 'Soup tonight?' })
      if (chance(0.98)) write(host, 'NOTE_SHOWN', { note_id })
    }
    if (chance(0.01)) profile(host, `Town ${turn}`)
    if (chance(0.02)) write(host, 'HOST_ROUTINE', { slots: turn.toString(2).padStart(48, '0') })
    const time = iso(now)
    if (chance(0.01)) write(host, 'MUTE_CHANGED', { muted: chance(0.5), sender: other, said_at: time })
    if (chance(0.01)) write(host, 'NUDGE_SENT', { target_host: other, days_since_hosted: 3, quiet_since: time })
    if (chance(0.01)) {
      const window = { window_start: time, window_end: time }
      write(host, 'OVERLAP_SUGGESTED', { ovl_id: id('ovl'), hosts: [host, other], ...window })
    }
    now += 30 * MINUTE
    if (chance(0.85)) onVisit('SOUL_RELEASED', { departure: 'graceful' })
    now += Math.round(random() * HOUR)
  }
  return lines
}
