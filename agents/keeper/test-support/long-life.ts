import { HOUR, iso, MINUTE } from '../time.ts'
import { Script } from './script.ts'

const HOSTS = ['north', 'east', 'west']

/** SAMPLE lines that Hermit's protocol accepts: visits with favors, notes, chat, lid slams and the rarer kinds. */
export function longLife(length: number, random: () => number, start?: number): Script {
  const script = new Script()
  script.now = start ?? script.now
  const chance = (odds: number) => random() < odds
  const pick = (hosts: string[]) => hosts[Math.floor(random() * hosts.length)] as string
  const { write } = script
  script.write = (...line) => {
    script.now++
    return write.apply(script, line)
  }
  for (const host of HOSTS) script.profile(host)
  let carried: string | undefined
  for (let turn = 0; script.lines.length < length; turn++) {
    // West is away for long spells, so its last visit is often an old one.
    const around = turn % 300 < 100 ? HOSTS : HOSTS.slice(0, 2)
    const host = pick(around)
    const other = pick(HOSTS.filter((name) => name !== host))
    const visit = script.arrive(host, { favor_id: null, previous_host: null, previous_departure: null })
    visit.write('WEATHER_SEEN', { weather: { temp_c: turn % 30, code: 1 } })
    if (carried) visit.write('FAVOR_ASSIGNED', { favor_id: carried, assignee: host })
    if (carried && chance(0.6)) visit.write('FAVOR_COMPLETED', { favor_id: carried, completed_by: host })
    if (chance(0.6)) carried = visit.leaveFavor(`Share the song of day ${turn}`)
    while (chance(0.7)) visit.write('WORDS_HEARD', { from: other, text: `What a day for a walk, number ${turn}` })
    if (chance(0.3)) {
      const note_id = script.id('note')
      script.write(other, 'NOTE_SENT', { note_id, stop_id: visit.id, from: other, to: host, text: 'Soup tonight?' })
      if (chance(0.98)) script.write(host, 'NOTE_SHOWN', { note_id })
    }
    if (chance(0.01)) script.profile(host, { city: `Town ${turn}` })
    if (chance(0.02)) script.write(host, 'HOST_ROUTINE', { slots: turn.toString(2).padStart(48, '0') })
    const time = iso(script.now)
    if (chance(0.01)) script.write(host, 'MUTE_CHANGED', { muted: chance(0.5), sender: other, said_at: time })
    if (chance(0.01)) script.write(host, 'NUDGE_SENT', { target_host: other, days_since_hosted: 3, quiet_since: time })
    if (chance(0.01)) {
      const window = { window_start: time, window_end: time }
      script.write(host, 'OVERLAP_SUGGESTED', { ovl_id: script.id('ovl'), hosts: [host, other], ...window })
    }
    script.now += 30 * MINUTE
    if (chance(0.85)) visit.leave()
    script.now += Math.round(random() * HOUR)
  }
  return script
}
