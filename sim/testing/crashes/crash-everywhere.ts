import type { Plugin } from '../../../framework/api/agent.ts'
import type { AgentOptions } from '../../../framework/api/options.ts'
import type { Duration } from '../../../framework/base/duration.ts'
import { messageOf, SwitchAgentsError } from '../../../framework/base/errors.ts'
import { DIALECTS, type Dialect } from '../../server/index.ts'
import type { AgentUnderTest, TestAgent } from '../test-agent.ts'
import type { StartOptions, World, WorldOptions } from '../world.ts'
import { CrashWorld, type Plan } from './crash-world.ts'
import { differences, type Outcome, outcomeOf } from './outcome.ts'
import { type CrashFinding, type CrashReport, UnsafePluginError } from './report.ts'

/** What people do, written with the ordinary kit. It may assert as it goes. */
export type Scenario = (world: World, agent: TestAgent) => unknown

export interface CrashOptions extends StartOptions, Pick<WorldOptions, 'seed' | 'now'> {
  /** Defaults to 0.19. */
  dialects?: readonly Dialect[] | 'all'
  /** Defaults to true, so that approvals are cards on the dialects that have them. */
  chatApp?: boolean
  /** Runs before the agent starts, in every run: the place to make rooms with roles, and to reset fakes. */
  prepare?(world: Pick<World, 'room' | 'switch' | 'clock'>): unknown
  /** What else must end the same in every run, such as how often a fake ran. It is called often, and must be synchronous. */
  observe?(): unknown
  /** How long each run goes on after the scenario: 10s. */
  settle?: Duration
}

interface Run {
  world: CrashWorld
  outcome: Outcome
  thrown?: { error: unknown }
}

/**
 * Plays the scenario without a crash, and then once for each commit and request of the agent's, crashing and restarting
 * it there. Throws an `UnsafePluginError` if that ever changes its posts, its state or what `observe` gives.
 * Pass a function for a fresh plugin in each run.
 */
export async function crashEverywhere(
  plugin: Plugin | AgentOptions['plugins'] | (() => Plugin | AgentOptions['plugins']),
  scenario: Scenario,
  options: CrashOptions = {},
): Promise<CrashReport> {
  const {
    dialects = ['0.19'],
    chatApp = true,
    seed,
    now,
    prepare,
    observe = () => undefined,
    settle = '10s',
    ...start
  } = options

  async function play(dialect: Dialect, plan?: Plan): Promise<Run> {
    const world = new CrashWorld({ dialect, chatApp, seed, now }, observe, plan)
    try {
      await prepare?.(world)
      const agent = await world.start(typeof plugin === 'function' ? plugin() : plugin, start)
      let thrown: Run['thrown']
      try {
        await scenario(world, agent)
        await world.advance(settle)
      } catch (error) {
        if (!world.hasCrashed) throw error
        thrown = { error }
      }
      const observed = observe()
      if (observed instanceof Promise) throw unusable('`observe` gave a promise.', 'Make it synchronous.')
      if (!plan) refuseIdle(agent)
      return { world, outcome: outcomeOf(world, agent, observed), thrown }
    } finally {
      await world.close()
    }
  }

  if (dialects.length === 0) throw unusable('`dialects` is empty.', `Choose from ${DIALECTS.join(', ')}.`)
  const points: string[] = []
  const findings: CrashFinding[] = []
  for (const dialect of dialects === 'all' ? DIALECTS : dialects) {
    const clean = await play(dialect)
    refuseUnsteady(clean, await play(dialect))
    for (const [number, point] of clean.world.points.entries()) {
      const { world, outcome, thrown } = await play(dialect, { point: number, milestones: clean.world.milestones })
      if (!world.hasCrashed) throw unsteady(`one did not come to the point ${point}`)
      const found = thrown ? [`the scenario threw: ${messageOf(thrown.error)}`] : differences(clean.outcome, outcome)
      if (found.length > 0) findings.push({ dialect, point, differences: found })
      points.push(point)
    }
  }
  if (findings.length > 0) throw new UnsafePluginError(findings, points.length)
  return { crashes: points.length, points }
}

const unusable = (reason: string, fix: string): SwitchAgentsError => new SwitchAgentsError('bad_scenario', reason, fix)

const unsteady = (how: string): SwitchAgentsError =>
  unusable(
    `Two runs differ even without a crash: ${how}.`,
    'Take time and chance from `agent.clock` and `agent.random`, and pass a function that makes the plugin and its fakes afresh.',
  )

function refuseUnsteady(first: Run, second: Run): void {
  const [difference] = differences(first.outcome, second.outcome)
  if (difference) throw unsteady(difference.replace('without the crash', 'the first time'))
}

/** Such a scenario would pass whatever the plugin does. */
function refuseIdle(agent: AgentUnderTest): void {
  if (agent.process?.wiring?.needs.counters.handled !== 0 || agent.posts.length > 0) return
  const [held] = agent.held()
  throw unusable(
    `No handler ran to its end in the scenario${held?.note ? ` (${held.note})` : ''}, so a crash would show nothing.`,
    `Mention the agent as @${agent.name}, and await each call.`,
  )
}
