import { messageOf } from '../../framework/base/errors.ts'

/** `skip` is a step that was not played, which says nothing about the server. */
export interface Outcome {
  level: 'ok' | 'skip' | 'warn' | 'fail'
  message: string
}

export interface Result extends Outcome {
  subject: string
}

export const ok = (message: string): Outcome => ({ level: 'ok', message })
export const skip = (why: string): Outcome => ({ level: 'skip', message: `Not tried: ${why}` })
export const warn = (message: string): Outcome => ({ level: 'warn', message })
export const fail = (cause: unknown): Outcome => ({ level: 'fail', message: messageOf(cause) })
