import { SAFETY_RULES, type SafetyRules } from '../../../framework/group/lease/rules.ts'

const AT_ONCE = (): number => Number.NEGATIVE_INFINITY

/** The lease with one safety rule taken out. A simulation worth trusting finds two holders in each. */
export const MUTANTS = {
  'no wait for open claims': { ...SAFETY_RULES, rivalsSilentAt: AT_ONCE },
  'keep is not obeyed': { ...SAFETY_RULES, isRefused: () => false },
  'no check after won': { ...SAFETY_RULES, confirms: () => true },
  'no wait after an over': { ...SAFETY_RULES, oustedGoneAt: AT_ONCE },
  'no wait for an unseen holder': {
    ...SAFETY_RULES,
    rivalsSilentAt(standing) {
      standing.view.grounded = true
      return SAFETY_RULES.rivalsSilentAt(standing)
    },
  },
  "no wait for a rival's longer ttl": {
    ...SAFETY_RULES,
    rivalsSilentAt(standing) {
      for (const claim of standing.view.claims.values()) claim.ttl = standing.ttl
      return SAFETY_RULES.rivalsSilentAt(standing)
    },
  },
} satisfies Record<string, SafetyRules>
