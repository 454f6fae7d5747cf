import { SwitchAgentsError } from '../../../framework/base/errors.ts'
import type { Dialect } from '../../server/index.ts'

export interface CrashFinding {
  dialect: Dialect
  /** Where the agent was crashed, in words. */
  point: string
  /** How that run differs from the one without a crash, in words. */
  differences: string[]
}

export interface CrashReport {
  /** How many runs had a crash, over all dialects. */
  crashes: number
  /** Where each of them was. */
  points: string[]
}

const MOST_SHOWN = 5
const FIX =
  'After a crash, a handler runs again from its start. Put outside calls and whatever can change in `ctx.step`, keep counts in `ctx.state`, and keep nothing that matters in a variable.'

function describe(findings: CrashFinding[], crashes: number): string {
  const groups = new Map<string, CrashFinding[]>()
  for (const finding of findings) {
    const lines = finding.differences.map((difference) => `\n  - ${difference}`).join('')
    groups.set(lines, [...(groups.get(lines) ?? []), finding])
  }
  const shown = [...groups].slice(0, MOST_SHOWN).map(([lines, [first, ...alike]]) => {
    const others = alike.length > 0 ? `, and at ${alike.length} more, up to ${alike.at(-1)?.point}` : ''
    return `On Switch ${first?.dialect}, crashed ${first?.point}${others}:${lines}`
  })
  const more = groups.size > MOST_SHOWN ? [`This error's \`findings\` has ${groups.size - MOST_SHOWN} more kinds.`] : []
  return `${[`${findings.length} of ${crashes} crashes changed the outcome.`, ...shown, ...more].join('\n\n')}\n\n`
}

/** What `crashEverywhere` throws when a crash changes the outcome. */
export class UnsafePluginError extends SwitchAgentsError {
  override readonly name: string = 'UnsafePluginError'

  constructor(
    readonly findings: CrashFinding[],
    crashes: number,
  ) {
    super('unsafe_plugin', describe(findings, crashes), FIX)
  }
}
