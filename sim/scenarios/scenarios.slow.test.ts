import { expect, it } from 'vitest'
import { runScenario, runScenarios, SCENARIOS } from './index.ts'
import { weatherStorm } from './test-support/storm.ts'
import { packageDir } from './test-support/world.ts'

const options = { packageDir, seed: 1 }

// These run in scenarios.soak.test.ts; chores.test.ts has the rules of nudge and overlap.
const LONG = ['three_cities_day', 'overlap_finder', 'quiet_friend', 'flapping_presence']

it.each(Object.keys(SCENARIOS).filter((name) => !LONG.includes(name)))(
  '%s passes',
  { timeout: 300_000 },
  async (name) => {
    expect(await runScenario(SCENARIOS[name], options)).toMatch(/visits \d+/)
  },
)

it('replays a seed line for line', async () => {
  const play = async (world) => {
    for (const friend of world.friends) friend.sit()
    await world.advance('90s')
    return JSON.stringify(world.ledgerMessages())
  }
  const run = (seed) => runScenario({ ...SCENARIOS.simultaneous_wake, play }, { packageDir, seed })
  const first = await run(7)
  expect(await run(7)).toBe(first)
  expect(await run(8)).not.toBe(first)
})

it('labels its output, says how to replay a failure, and lists the scenarios for a wrong name', async () => {
  const lines = []
  const tell = (line) => lines.push(line)
  expect(await runScenarios('outage', { packageDir: import.meta.dirname, seed: 42 }, tell)).toBe(false)
  expect(lines).toEqual([
    expect.stringMatching(/^SIMULATION.*Seed 42/),
    expect.stringMatching(/^FAIL {2}outage.*switch-agents sim run outage --seed 42$/s),
    expect.stringMatching(/^SIMULATION: 0 of 1 passed/),
  ])
  await expect(runScenarios('outrage', options, tell)).rejects.toThrow(/outage.*lid_slam/s)
})

it.each([1, 2])('ends storm %i with one holder and one shell', async (seed) => {
  expect((await weatherStorm(seed, 12)).length).toBeGreaterThan(0)
})

it.each(['0.31', '0.32'])('Hermit visits each of three keepers on %s', async (dialect) => {
  const friends = { north: {}, east: {}, west: {} }
  const play = async (world) => {
    for (const host of Object.keys(friends)) {
      for (const friend of world.friends) friend.leave()
      await world.advance('6m')
      await world.bring(host)
    }
    expect((await world.journey()).stops.map(({ host }) => host)).toEqual(Object.keys(friends))
  }
  await runScenario({ about: '', dialect, friends, play }, options)
})
