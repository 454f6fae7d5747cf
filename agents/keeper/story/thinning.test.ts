import { expect, test } from 'vitest'
import { longLife } from '../../../sim/bench/long-life.ts'
import { seededRandom } from '../../../sim/random.ts'
import { nudgeDue } from '../nudge.ts'
import { MEMBERS, Script } from '../test-support/script.ts'
import { DAY } from '../time.ts'
import { memoryOf } from '../voice/memory.ts'
import { liveFavors } from './favors.ts'
import { newsOf } from './news.ts'
import { storyOf } from './story.ts'
import { emptyBook, file } from './thinning.ts'

function filed(lines) {
  const book = emptyBook()
  for (const line of lines) file(book, line)
  return book
}

const told = (book) => storyOf(book.lines, MEMBERS, book.forgotten)

/** All that a keeper decides by. */
function bearings(story, lines) {
  const now = story.updatedAt
  const byTurn = [...story.lastVisits.values()].sort((a, b) => a.index - b.index)
  return {
    friends: story.friends,
    lastVisits: byTurn.map(({ index, ...visit }) => visit),
    favors: [liveFavors(story.errands, now), story.favorsLeft],
    unshown: story.notes.filter(({ shown }) => !shown),
    lastNotes: story.friends.map(({ host }) => story.notes.findLast(({ to }) => to === host)),
    mutes: story.mutes,
    nudge: nudgeDue(story, 'north', now + DAY),
    overlap: story.overlaps.at(-1),
    memory: memoryOf(story, lines),
  }
}

test.each([1, 2, 3])('a keeper decides from the lines that it keeps as it would from all (seed %i)', (seed) => {
  const lines = longLife(5_000, seededRandom(seed))
  const book = emptyBook()
  for (const [index, line] of lines.entries()) {
    const isThinnedNext = index % 500 === 499
    const before = isThinnedNext && told(book)
    file(book, line)
    if (!before && index % 500 !== 250) continue
    const [all, story] = [lines.slice(0, index + 1), told(book)]
    const whole = storyOf(all, MEMBERS)
    expect(bearings(story, book.lines)).toEqual(bearings(whole, all))
    if (!before) continue
    const news = newsOf(storyOf(all.slice(0, -1), MEMBERS), whole, 'east', line.at)
    expect(newsOf(before, story, 'east', line.at)).toEqual(news)
    expect(book.lines.length).toBeLessThan(500)
  }
})

test('a late line, which shifts what is forgotten, makes no news of old things', () => {
  const lines = longLife(1_200, seededRandom(4))
  const late = lines.filter(({ type }) => type === 'WORDS_HEARD').slice(0, 40)
  const before = told(filed(lines.filter((line) => !late.includes(line))))
  const after = told(filed(lines))
  expect(after.visits.length).toBeGreaterThan(before.visits.length)
  expect(newsOf(before, after, 'east', after.updatedAt)).toEqual([])
})

test('a visit with an absurd fence takes its place by its time', () => {
  const script = new Script()
  script.arrive('north', { fence: 2 ** 50 })
  script.now += DAY
  script.arrive('east', { fence: script.now })
  expect(script.story.visits.map(({ host }) => host)).toEqual(['north', 'east'])
})
