import type { SafetyRules } from '../../../framework/group/lease/rules.ts'
import { type Cast, RECOVERY, runLease } from './run.ts'

/** Runs seeds 1 to `runs` and lists those that went wrong. `runLease(seed)` replays one. */
export async function tally(runs: number, rules?: SafetyRules, cast?: Cast) {
  const failed = { twoHolders: [] as number[], fence: [] as number[], noHolder: [] as number[] }
  let grants = 0
  let slowest = 0
  for (let seed = 1; seed <= runs; seed++) {
    const outcome = await runLease(seed, rules, cast)
    grants += outcome.grants
    slowest = Math.max(slowest, outcome.recovery)
    if (outcome.overlaps > 0) failed.twoHolders.push(seed)
    if (outcome.fenceFaults > 0) failed.fence.push(seed)
    if (outcome.recovery > RECOVERY) failed.noHolder.push(seed)
  }
  return { failed, grants, slowest }
}
