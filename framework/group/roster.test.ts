import fc from 'fast-check'
import { expect, test } from 'vitest'
import { groupOf, readRoster, withRoster } from './roster.ts'

test('instructions and groups come back as they went in, and a second roster replaces the first', () => {
  const text = fc.array(fc.constantFrom('Be kind.', '\n', '\r\n', '\r', ' ', 'é')).map((parts) => parts.join(''))
  const groups = fc.array(fc.array(fc.string()), { minLength: 1 })
  fc.assert(
    fc.property(text, groups, (instructions, roster) => {
      const published = withRoster(withRoster(instructions, [['old']]), roster)
      expect(readRoster(published)).toEqual({ instructions, groups: roster })
      expect(withRoster(published, [])).toBe(instructions)
    }),
  )
})

test.each(['ROSTER/1 [', 'ROSTER/1 ["a"]', 'ROSTER/1 [["a"]]\nMore text', 'See ROSTER/1 [["a"]]'])(
  '%j is only text',
  (instructions) => expect(readRoster(instructions)).toEqual({ instructions, groups: [] }),
)

test('a member is in the group that names it, or else with the agents in no group', () => {
  const groups = [['b', 'a'], ['c']]
  const agents = ['a', 'b', 'c', 'd', 'e']
  expect(groupOf('a', groups, agents)).toEqual(['a', 'b'])
  expect(groupOf('d', groups, agents)).toEqual(['d', 'e'])
  expect(groupOf('z', [], [])).toEqual(['z'])
})
