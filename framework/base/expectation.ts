import type { z } from 'zod'

/** Stands in for zod's own wording, which is for programmers. `kinds` names its types. A schema's own message still wins. */
export function expectationIn(kinds: Record<string, string>): (issue: z.core.$ZodRawIssue) => string | undefined {
  return (issue) => {
    if (issue.code === 'invalid_type') return `expected ${kinds[issue.expected] ?? issue.expected}`
    if (issue.code === 'invalid_value') return `expected ${issue.values.join(' or ')}`
    return undefined
  }
}
