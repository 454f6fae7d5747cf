import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { withDeadline } from '../base/deadline.ts'
import { milliseconds } from '../base/duration.ts'
import { ConfigError } from '../base/errors.ts'
import { findCommand } from './find.ts'
import { orderOf } from './order.ts'
import { runChild } from './processes/child.ts'
import { environmentOf } from './processes/environment.ts'
import { claude } from './programs/claude.ts'
import { codex } from './programs/codex.ts'
import type { Driver } from './programs/driver.ts'
import { failed, overBudget, timedOut } from './programs/failures.ts'
import { opencode } from './programs/opencode.ts'
import { Tally } from './programs/tally.ts'
import { parseSession } from './session.ts'
import { PROGRAMS, type Program, type Turn, type TurnResult } from './types.ts'

const DRIVERS: Record<Program, Driver> = { claude, codex, opencode }

/** Runs one turn of the user's own coding agent. It has no tool that `turn` does not grant. */
export async function runTurn(turn: Turn): Promise<TurnResult> {
  const { program, timeout = '10m', maxCostUsd = Infinity } = turn
  if (!PROGRAMS.includes(program)) {
    throw new ConfigError('bad_turn', `"${program}" is not a brain.`, `Use one of ${PROGRAMS.join(', ')}.`)
  }
  const { title, npmPackage, inherits, launch, read } = DRIVERS[program]
  const order = orderOf(turn)
  const limit = milliseconds(timeout)
  const earlier = turn.resume === undefined ? undefined : parseSession(program, turn.resume)
  const env = environmentOf(process.env, inherits, turn.env)
  const command = findCommand(program, env)
  if (!command) {
    const fix = `Install it with \`npm install --global ${npmPackage}\`, then run \`${program}\` once to sign in.`
    throw new ConfigError('brain_missing', `${title} is not on the PATH.`, fix)
  }

  const tally = new Tally(program, earlier?.total)
  const stop = new AbortController()
  const isSpent = (): boolean => (tally.usage.costUsd ?? 0) >= maxCostUsd
  const onLine = (line: string): void => {
    try {
      for (const report of read(jsonOf(line))) {
        tally.take(report)
        if (report.kind === 'text' || report.kind === 'tool') turn.onProgress?.(report)
      }
      if (isSpent() && !tally.isDone) stop.abort(overBudget(title, tally))
    } catch (error) {
      stop.abort(error)
    }
  }

  const scratch = await mkdtemp(join(tmpdir(), 'switch-agents-brain-'))
  try {
    const plan = launch({ ...order, executable: command[1] ?? command[0], scratch, env, id: earlier?.id })
    for (const [name, text] of Object.entries(plan.files)) await writeFile(join(scratch, name), text)
    const deadline = { signal: turn.signal, reason: () => timedOut(title, limit, tally) }
    const exit = await withDeadline(limit, deadline, (signal) =>
      runChild([...command, ...plan.args], {
        cwd: order.folder,
        env: { ...env, ...plan.env, PWD: order.folder },
        input: plan.input,
        signal: AbortSignal.any([signal, stop.signal]),
        onLine,
      }),
    )
    const { text, session, usage, isDone, failure } = tally
    if (exit.status !== 0 || failure !== undefined || !isDone || !session) throw failed(title, exit, env, tally)
    return { text, session, usage }
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
}

/** Programs print warnings among their events. */
function jsonOf(line: string): unknown {
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}
