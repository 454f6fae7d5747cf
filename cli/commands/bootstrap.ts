import type { Command } from 'commander'
import { SwitchAgentsError } from '../../framework/base/errors.ts'
import { bootstrap, type Outcome } from '../../rooms/bootstrap/index.ts'
import { renderRemarks, renderSteps } from '../../rooms/bootstrap/render.ts'
import type { Plan } from '../../rooms/bootstrap/state.ts'
import { type ManifestFlags, openProject, withManifest } from '../project.ts'
import { count } from '../terminal.ts'

interface Flags extends ManifestFlags {
  dryRun?: boolean
  check?: boolean
  json?: boolean
}

const DRIFT = 3

export default function register(command: Command): void {
  withManifest(command)
    .option('--dry-run', 'print the plan and change nothing')
    .option('--check', `the same, and exit with ${DRIFT} if the server differs from the manifest`)
    .option('--json', 'print one JSON object')
    .action(async (flags: Flags) => {
      const dryRun = Boolean(flags.dryRun || flags.check)
      const outcome = await (flags.json ? asJson : asText)(flags, dryRun)
      if (outcome.failures.length > 0) {
        throw new SwitchAgentsError(
          'incomplete',
          `${outcome.failures.join('\n')}\nThe rest was applied.`,
          'Run bootstrap again afterwards.',
        )
      }
      if (flags.check && outcome.steps.length + outcome.left.length > 0) process.exitCode = DRIFT
    })
}

async function asText(flags: Flags, dryRun: boolean): Promise<Outcome> {
  const project = await openProject(flags)
  const print = (lines: string[]): void => console.log(lines.join('\n'))
  const onPlan = ({ steps }: Plan): void => {
    if (steps.length > 0) print([`Plan for ${project.server}:`, '', ...renderSteps(steps), ''])
  }
  const outcome = await bootstrap(project, { dryRun, onPlan, onApplied: ({ title }) => print([`done: ${title}`]) })
  print([summary(outcome, dryRun), ...renderRemarks(outcome)])
  return outcome
}

async function asJson(flags: Flags, dryRun: boolean): Promise<Outcome> {
  const project = await openProject(flags)
  const outcome = await bootstrap(project, { dryRun })
  const { steps, ...remarks } = outcome
  const changes = steps.map((step) => ({
    action: step.action,
    ...('room' in step ? { room: step.room } : { agent: step.agent }),
    title: step.title,
    edits: step.edits,
  }))
  console.log(JSON.stringify({ version: 1, server: project.server, applied: !dryRun, changes, ...remarks }))
  return outcome
}

function summary({ steps, left, failures }: Outcome, dryRun: boolean): string {
  if (steps.length > 0) return `${count(steps.length, 'change')} ${dryRun ? 'to make. Nothing was changed' : 'made'}.`
  return left.length + failures.length > 0
    ? 'No changes can be made from here.'
    : 'No changes: the server matches the manifest.'
}
