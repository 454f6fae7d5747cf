import { HOUR } from '../../agents/keeper/time.ts'
import { ConfigError, messageOf } from '../../framework/base/errors.ts'
import { suggest } from '../../rooms/manifest/faults.ts'
import { days } from './days.ts'
import { faults } from './faults.ts'
import type { Scenario } from './scenario.ts'
import { HermitWorld, type RunOptions } from './world.ts'

export const SCENARIOS: Record<string, Scenario> = { ...days, ...faults }

const STRETCH_NOTE = `* Stretched: the lease's ttl and the role's lapse are 30 min (really 6 s), a poll waits 1 h (10 s), and
  history is checked every 3 h (1 min). Hermit's own timers are unchanged. --real-timers stretches nothing.`

/** Resolves to a summary, or rejects with what was expected. Every scenario also checks for one holder and one shell. */
export async function runScenario(scenario: Scenario, options: RunOptions): Promise<string> {
  const world = new HermitWorld(scenario, options)
  try {
    await world.join(scenario.friends)
    const remark = await scenario.play(world)
    const lines = world.ledgerMessages().length
    const hours = (world.clock.monotonic() / HOUR).toFixed(1)
    await world.advance('5s')
    const { stops, shell } = await world.journey()
    const counts = `${hours} h, visits ${stops.length}, pieces ${shell.length}, ledger lines ${lines}`
    return remark ? `${counts}; ${remark}` : counts
  } finally {
    world.close()
  }
}

/** Runs one scenario, or `all`, and says whether every one passed. */
export async function runScenarios(
  wanted: string,
  options: RunOptions,
  tell: (line: string) => void,
): Promise<boolean> {
  const chosen = Object.entries(SCENARIOS).filter(([name]) => wanted === 'all' || name === wanted.replaceAll('-', '_'))
  if (chosen.length === 0) {
    const fix = `${suggest(wanted, Object.keys(SCENARIOS))}\n${catalogue()}`
    throw new ConfigError('unknown_scenario', `There is no scenario "${wanted}".`, fix)
  }
  tell(
    `SIMULATION: the real keeper on a virtual clock, with a stand-in Switch and made-up friends. Seed ${options.seed}.`,
  )
  const isStretched = ({ stretched }: Scenario): boolean => stretched === true && !options.realTimers
  const started = performance.now()
  let passed = 0
  for (const [name, scenario] of chosen) {
    const title = `${name}${isStretched(scenario) ? '*' : ''}`.padEnd(19)
    try {
      tell(`PASS  ${title}${await runScenario(scenario, options)}`)
      passed++
    } catch (error) {
      const flags = `--seed ${options.seed}${options.realTimers ? ' --real-timers' : ''}`
      tell(`FAIL  ${title}${messageOf(error)}\n      Replay it: switch-agents sim run ${name} ${flags}`)
    }
  }
  if (chosen.some(([, scenario]) => isStretched(scenario))) tell(STRETCH_NOTE)
  tell(`SIMULATION: ${passed} of ${chosen.length} passed in ${((performance.now() - started) / 1_000).toFixed(1)} s.`)
  return passed === chosen.length
}

function catalogue(): string {
  return Object.entries(SCENARIOS)
    .map(([name, { about }]) => `  ${name.padEnd(19)}${about}`)
    .join('\n')
}
