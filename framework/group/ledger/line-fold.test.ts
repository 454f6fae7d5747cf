import fc from 'fast-check'
import { beforeAll, expect, test } from 'vitest'
import { Database, IN_MEMORY } from '../../store/database.ts'
import { LineFold } from './line-fold.ts'
import { LineTable } from './line-table.ts'
import { formatCheckpoint, isStorable, type LineRecord, parseCheckpoint } from './records.ts'

interface State {
  notes: unknown[]
  moods: Record<string, unknown>
}

let database: Database
let ledgers = 0
beforeAll(async () => {
  database = await Database.open(IN_MEMORY)
})

function open(recent = Number.POSITIVE_INFINITY, table = new LineTable(database, `${ledgers++}`, 'NOTES/1')) {
  const counts = { applied: 0, refusedCopies: 0 }
  const fold = new LineFold<LineRecord, State>(table, {
    recent,
    cannotCopy: () => void counts.refusedCopies++,
    initial: () => ({ notes: [], moods: {} }),
    read: (record) => (record[4] === 'invalid' ? undefined : record),
    apply(state, [, author, , type, data]) {
      counts.applied++
      if (type === 'MOOD') state.moods[author] = data
      else state.notes.push([author, data])
    },
    isTransient: (type) => type === 'MOOD',
  })
  return { fold, table, counts }
}

const record = fc.tuple(
  fc.integer({ min: 1, max: 6 }),
  fc.constantFrom('ann', 'bob'),
  fc.constantFrom('1', '2', '3', '4'),
  fc.constantFrom('NOTE', 'MOOD'),
  fc.constantFrom('x', 'y', 'invalid'),
)

test('the state depends on the set of lines alone: not on order, repeats, reused ids, snapshots or restarts', () => {
  const arrivals = fc
    .array(record, { maxLength: 15 })
    .chain((all) => fc.tuple(fc.constant(all), fc.shuffledSubarray([...all, ...all], { minLength: 2 * all.length })))
  fc.assert(
    fc.property(arrivals, fc.constantFrom(1, 2, Number.POSITIVE_INFINITY), ([first, second], recent) => {
      const [one, other] = [open(), open(recent)]
      for (const line of first) one.fold.add(line)
      for (const line of second) {
        other.fold.add(line)
        expect(other.fold.state).toEqual(open(undefined, other.table).fold.state)
      }
      expect(other.fold.state).toEqual(one.fold.state)
      expect([...other.fold.lines()]).toEqual([...one.fold.lines()])
      expect(other.fold.latest).toBe(one.fold.latest)
    }),
    { numRuns: 300 },
  )
})

test('lines that arrive in order are applied once each, and only the newest transient one is stored', () => {
  const { fold, counts, table } = open()
  for (let at = 1; at <= 100; at++) {
    expect(fold.state.notes).toHaveLength(Math.floor(at / 2))
    fold.add([at, 'ann', `${at}`, at % 2 ? 'NOTE' : 'MOOD', at])
  }
  expect(fold.state.moods).toEqual({ ann: 100 })
  expect(counts.applied).toBe(100)
  expect([...table.pages()].flat()).toHaveLength(51)
})

test('with a snapshot, a late line folds only the recent ones again, and a very late one folds all', () => {
  const { fold, counts } = open(10)
  for (let at = 1; at <= 600; at++) fold.add([at, 'bob', `${at}`, 'NOTE', at])
  const appliedFor = (at: number) => {
    const before = counts.applied
    fold.add([at, 'ann', `${at}`, 'NOTE', at])
    expect(fold.state.notes[at - 1]).toEqual(['ann', at])
    return counts.applied - before
  }
  expect(appliedFor(595)).toBe(11)
  expect(appliedFor(5)).toBe(602)
})

test.each([new (class Tally {})(), () => {}])('a state that cannot be copied is reported, and still right', (data) => {
  const { fold, counts } = open(1)
  for (const at of [1, 2, 3]) fold.add([at, 'ann', `${at}`, 'NOTE', at])
  const odd = new LineFold(new LineTable(database, `${ledgers - 1}`, 'NOTES/1'), {
    initial: () => ({ data, times: [] as number[] }),
    read: (record) => record,
    apply: (state, [at]) => void state.times.push(at),
    isTransient: () => false,
    recent: 1,
    cannotCopy: () => void counts.refusedCopies++,
  })
  expect([odd.state.data, odd.state.times, counts.refusedCopies]).toEqual([data, [1, 2, 3], 1])
  expect(odd.state.data).toBe(data)
})

test('a checkpoint gives back any text, under the name of its creator, and skips rows that it cannot read', () => {
  const data = { text: 'line\nbreak \u0000 \ud800 é' }
  const content = `${formatCheckpoint([[1, 'ann', 'a', 'NOTE', data]])}\nnot json\n[1]\n[2,"b","NOTE",1e999]`
  expect(parseCheckpoint(content, 'bob')).toEqual([[1, 'bob', 'a', 'NOTE', data]])
  expect(parseCheckpoint(content.replace('/1', '/2'), 'bob')).toEqual([])
  expect(isStorable(JSON.parse('['.repeat(100) + ']'.repeat(100)))).toBe(false)
})
