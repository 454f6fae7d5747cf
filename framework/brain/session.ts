import { ConfigError } from '../base/errors.ts'
import type { Program, Usage } from './types.ts'

/** Some programs report only a conversation's total, so the total so far travels with its id. */
export interface Session {
  id: string
  total: Usage
}

export const NOTHING: Usage = { inputTokens: 0, outputTokens: 0, costUsd: undefined }

const FORMAT = /^1:(\w+):(\w[\w-]*):(\d+):(\d+):([\d.e-]*)$/

export function formatSession(program: Program, { id, total }: Session): string {
  return [1, program, id, total.inputTokens, total.outputTokens, total.costUsd].join(':')
}

export function parseSession(program: Program, text: string): Session {
  const [, owner, id, input, output, cost] = FORMAT.exec(text) ?? []
  if (owner !== program || !id) {
    throw new ConfigError(
      'brain_session_lost',
      `\`resume\` is not a session of ${program}.`,
      'Give the `session` of an earlier turn of the same program, or leave it out to start afresh.',
    )
  }
  return {
    id,
    total: { inputTokens: Number(input), outputTokens: Number(output), costUsd: cost ? Number(cost) : undefined },
  }
}

export function add(a: Usage, b: Usage, sign = 1): Usage {
  const cost = (a.costUsd ?? 0) + sign * (b.costUsd ?? 0)
  return {
    inputTokens: a.inputTokens + sign * b.inputTokens,
    outputTokens: a.outputTokens + sign * b.outputTokens,
    costUsd: a.costUsd === undefined && b.costUsd === undefined ? undefined : cost,
  }
}

/** What was used between two totals. A total that has shrunk was started again by the program. */
export function since(before: Usage, after: Usage): Usage {
  const used = add(after, before, -1)
  return Object.values(used).some((amount = 0) => amount < 0) ? after : used
}
