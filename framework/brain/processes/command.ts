import { runChild } from './child.ts'
import { environmentOf } from './environment.ts'

const STDOUT_KEPT = 1_000_000

export interface CommandResult {
  /** The exit code, or the signal that ended it. */
  status: number | string
  /** Its first million characters. */
  stdout: string
  /** Its end. */
  stderr: string
}

/** Runs any other program as a brain is run: with no shell and no keys, and leaving no process behind. */
export async function runCommand(
  command: [file: string, ...args: string[]],
  { cwd, input = '', signal }: { cwd: string; input?: string; signal: AbortSignal },
): Promise<CommandResult> {
  let stdout = ''
  const onLine = (line: string): void => {
    stdout += `${line}\n`.slice(0, STDOUT_KEPT - stdout.length)
  }
  const exit = await runChild(command, { cwd, input, signal, env: environmentOf(process.env), onLine })
  return { ...exit, stdout }
}
