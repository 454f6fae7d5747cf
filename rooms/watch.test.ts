import { expect, test } from 'vitest'
import { SwitchClient } from '../framework/switch/client.ts'
import { bench } from './test-support/bench.ts'
import { Follower, roomReader } from './watch.ts'

test.each(['0.9', '0.19', '0.31', '0.32'])(
  'following a room on %s gives each line once, and takes no event',
  async (dialect) => {
    const { standIn, clock, network, requests } = bench(dialect)
    const { id, apiKey } = standIn.addAgent('bot')
    const room = standIn.addRoom({ name: 'lobby', agents: [] }).id
    standIn.invite('lobby', 'bot')
    const client = new SwitchClient({ server: 'http://stand-in.test', key: apiKey, agentId: id, clock, network })
    const follower = new Follower((await clock.run(roomReader(client, room))).read)
    const say = async (texts) => {
      for (const text of texts) {
        await clock.advance(10)
        standIn.person('mira').say('lobby', text)
      }
      const { lines, gap } = await clock.run(follower.next(2))
      return gap ? 'gap' : lines.map(({ text }) => text)
    }
    const numbers = (length) => Array.from({ length }, (_, i) => `${i} of ${length}`)
    expect(await say(['a', 'b', 'c'])).toEqual(['b', 'c'])
    expect(await say([])).toEqual([])
    expect(await say(['c', 'c'])).toEqual(['c', 'c'])
    expect(await say(numbers(150))).toEqual(numbers(150))
    expect(requests.filter(({ url }) => /\/(events|notifications|connection)/.test(url))).toEqual([])
  },
)

test('a burst beyond what history gives is reported', async () => {
  let newest = 0
  const line = (timestamp) => ({ timestamp, sender: { id: 'a', name: 'a' }, text: '' })
  const follower = new Follower(async (limit) => Array.from({ length: limit }, (_, i) => line(newest - limit + i)))
  await follower.next(0)
  newest = 5_000
  expect((await follower.next(0)).gap).toBe(true)
})
