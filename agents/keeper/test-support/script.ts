import { storyOf } from '../story/story.ts'

export const START = Date.parse('2026-11-05T00:00:00Z')
export const MEMBERS = ['keeper-east', 'keeper-north', 'keeper-west']

/** Writes ledger lines by hand, for tests of what they mean. */
export class Script {
  lines = []
  now = START
  #count = 0

  id(prefix) {
    return `${prefix}_${String(++this.#count).padStart(26, '0')}`
  }

  write(host, type, data) {
    this.lines.push({ id: this.id('evt'), author: `keeper-${host}`, at: this.now, type, data })
    return this.lines.at(-1)
  }

  profile(host, changes = {}) {
    const profile = { host_id: host, display_name: host, city: `${host} end`, lat: null, lon: null }
    this.write(host, 'HOST_PROFILE', {
      ...profile,
      brain_provider: 'codex',
      timezone: 'UTC',
      bedtime: false,
      ...changes,
    })
  }

  arrive(host, changes = {}) {
    const stop_id = this.id('stop')
    const write = (type, data) => this.write(host, type, { stop_id, ...data })
    write('ARRIVAL_ANNOUNCED', { fence: this.#count, hour: 9, waited_ms: 0, previous_left_at: null, ...changes })
    return {
      id: stop_id,
      write,
      leaveFavor: (text = 'Share a song') => write('FAVOR_LEFT', { favor: { id: this.id('fav'), text } }).data.favor.id,
      assign: (favor_id) => write('FAVOR_ASSIGNED', { favor_id }),
      complete: (favor_id) => write('FAVOR_COMPLETED', { favor_id }),
      leave: (departure = 'graceful') => write('SOUL_RELEASED', { departure }),
    }
  }

  note(from, visit) {
    return this.write(from, 'NOTE_SENT', { note_id: this.id('note'), stop_id: visit.id, text: 'Soup?' }).data.note_id
  }

  get story() {
    return storyOf(this.lines, MEMBERS)
  }
}
