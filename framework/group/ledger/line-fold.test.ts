import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Store } from '../../store/store.ts'
import { LineFold } from './line-fold.ts'
import { formatCheckpoint, isStorable, type LineRecord, parseCheckpoint } from './records.ts'

interface State {
  notes: unknown[]
  moods: Record<string, unknown>
}

function open(values = new Map<string, unknown>()) {
  const store = {
    set: (key, value) => void values.set(key, value),
    delete: (key) => void values.delete(key),
    entries: () => [...values],
  } as Store
  const counts = { applied: 0 }
  const fold = new LineFold<LineRecord, State>(store, {
    initial: () => ({ notes: [], moods: {} }),
    read: (record) => (record[4] === 'invalid' ? undefined : record),
    apply(state, [, author, , type, data]) {
      counts.applied++
      if (type === 'MOOD') state.moods[author] = data
      else state.notes.push([author, data])
    },
    isTransient: (type) => type === 'MOOD',
  })
  return { fold, values, counts }
}

const record = fc.tuple(
  fc.integer({ min: 1, max: 6 }),
  fc.constantFrom('ann', 'bob'),
  fc.constantFrom('1', '2', '3', '4'),
  fc.constantFrom('NOTE', 'MOOD'),
  fc.constantFrom('x', 'y', 'invalid'),
)

test('the state depends on the set of lines alone: not on order, repeats, reused ids or restarts', () => {
  const arrivals = fc
    .array(record, { maxLength: 15 })
    .chain((all) => fc.tuple(fc.constant(all), fc.shuffledSubarray([...all, ...all], { minLength: 2 * all.length })))
  fc.assert(
    fc.property(arrivals, ([first, second]) => {
      const [one, other] = [open(), open()]
      for (const line of first) one.fold.add(line)
      for (const line of second) {
        other.fold.add(line)
        expect(other.fold.state).toEqual(open(other.values).fold.state)
      }
      expect(other.fold.state).toEqual(one.fold.state)
      expect(other.fold.latest).toBe(one.fold.latest)
    }),
    { numRuns: 300 },
  )
})

test('lines that arrive in order are applied once each, and only the newest transient one is stored', () => {
  const { fold, counts, values } = open()
  for (let at = 1; at <= 100; at++) {
    expect(fold.state.notes).toHaveLength(Math.floor(at / 2))
    fold.add([at, 'ann', `${at}`, at % 2 ? 'NOTE' : 'MOOD', at])
  }
  expect(fold.state.moods).toEqual({ ann: 100 })
  expect(counts.applied).toBe(100)
  expect(values.size).toBe(51)
})

test('a checkpoint gives back any text, under the name of its creator, and skips rows that it cannot read', () => {
  const data = { text: 'line\nbreak \u0000 \ud800 é' }
  const content = `${formatCheckpoint([[1, 'ann', 'a', 'NOTE', data]])}\nnot json\n[1]\n[2,"b","NOTE",1e999]`
  expect(parseCheckpoint(content, 'bob')).toEqual([[1, 'bob', 'a', 'NOTE', data]])
  expect(parseCheckpoint(content.replace('/1', '/2'), 'bob')).toEqual([])
  expect(isStorable(JSON.parse('['.repeat(100) + ']'.repeat(100)))).toBe(false)
})
