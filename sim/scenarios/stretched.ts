import { HOUR, MINUTE } from '../../agents/keeper/time.ts'

/** The framework's timers in scenarios that last for days. */
export const STRETCHED = {
  ttl: 30 * MINUTE,
  roleLapse: 30 * MINUTE,
  roleRenewal: 10 * MINUTE,
  pollWait: HOUR,
  reconcileEvery: 3 * HOUR,
}
