import type { Logger } from '../../framework/base/log.ts'

export interface LogLine {
  level: 'debug' | 'info' | 'warn' | 'error'
  msg: string
  [field: string]: unknown
}

/** A logger that keeps its lines in `lines`. */
export function recordingLogger(lines: LogLine[], bindings: object = {}): Logger {
  const method =
    (level: LogLine['level']) =>
    (first: object | string, message = ''): void => {
      lines.push(
        typeof first === 'string' ? { ...bindings, level, msg: first } : { ...bindings, ...first, level, msg: message },
      )
    }
  return {
    debug: method('debug'),
    info: method('info'),
    warn: method('warn'),
    error: method('error'),
    child: (fields) => recordingLogger(lines, { ...bindings, ...fields }),
  }
}
