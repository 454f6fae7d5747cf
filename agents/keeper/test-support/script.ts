import type { Line } from '../lines.ts'
import { storyOf } from '../story/story.ts'

export const START = Date.parse('2026-11-05T00:00:00Z')
export const MEMBERS = ['keeper-east', 'keeper-north', 'keeper-west']

/** Writes ledger lines by hand, for tests of what they mean. */
export class Script {
  lines: Line[] = []
  now = START
  #count = 0

  id(prefix: string) {
    return `${prefix}_${String(++this.#count).padStart(26, '0')}`
  }

  write(host: string, type: Line['type'], data: object) {
    this.lines.push({ id: this.id('evt'), author: `keeper-${host}`, at: this.now, type, data } as Line)
    return this.lines.at(-1)
  }

  profile(host: string, changes = {}) {
    const profile = { host_id: host, display_name: host, city: `${host} end`, lat: null, lon: null }
    this.write(host, 'HOST_PROFILE', {
      ...profile,
      brain_provider: 'codex',
      timezone: 'UTC',
      bedtime: false,
      ...changes,
    })
  }

  arrive(host: string, changes = {}) {
    const stop_id = this.id('stop')
    const write = (type: Line['type'], data: object) => this.write(host, type, { stop_id, ...data })
    write('ARRIVAL_ANNOUNCED', { fence: this.#count, hour: 9, waited_ms: 0, previous_left_at: null, ...changes })
    return {
      id: stop_id,
      write,
      leaveFavor: (text = 'Share a song') => {
        const id = this.id('fav')
        write('FAVOR_LEFT', { favor: { id, text } })
        return id
      },
      assign: (favor_id: string) => write('FAVOR_ASSIGNED', { favor_id }),
      complete: (favor_id: string) => write('FAVOR_COMPLETED', { favor_id }),
      leave: (departure = 'graceful') => write('SOUL_RELEASED', { departure }),
    }
  }

  note(from: string, visit: { id: string }) {
    const note_id = this.id('note')
    this.write(from, 'NOTE_SENT', { note_id, stop_id: visit.id, text: 'Soup?' })
    return note_id
  }

  get story() {
    return storyOf(this.lines, MEMBERS)
  }
}
