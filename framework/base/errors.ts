/**
 * Every failure that the framework can explain. `code` is stable, and `message` is the cause followed by the fix.
 * The command line prints it without a stack trace.
 */
export class SwitchAgentsError extends Error {
  override readonly name: string = 'SwitchAgentsError'

  constructor(
    readonly code: string,
    readonly reason: string,
    readonly fix: string,
    options?: ErrorOptions,
  ) {
    super(`${reason} ${fix}`, options)
  }
}

/** Bad usage or configuration: trying again changes nothing. The command line exits with 2. */
export class ConfigError extends SwitchAgentsError {
  override readonly name: string = 'ConfigError'
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as { code?: string } | undefined)?.code ?? '')
}

export function stopped(): SwitchAgentsError {
  return new SwitchAgentsError('stopped', 'The agent has stopped.', 'Its unfinished work goes on at the next start.')
}
