import type { Environment } from '../types.ts'

const POSIX = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_\w+|XDG_\w+|DBUS_SESSION_BUS_ADDRESS)$/
const WINDOWS =
  /^(PATH|PATHEXT|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|TEMP|TMP|USER(PROFILE|NAME)|HOME(DRIVE|PATH)|(LOCAL)?APPDATA|PROGRAM\w+(\(X86\))?)$/i
const NETWORK = /^((HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$/i

/** What a program needs of the host's environment, then `extra`. Nothing of Switch's gets through either way. */
export function environmentOf(host: Environment, own?: RegExp, extra: Environment = {}): Environment {
  const needed = Object.entries(host).filter(([name]) =>
    [POSIX, WINDOWS, NETWORK, own].some((kind) => kind?.test(name)),
  )
  return withoutSwitch({ ...Object.fromEntries(needed), ...extra })
}

export function withoutSwitch<Value>(env: Record<string, Value>): Record<string, Value> {
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => value !== undefined && !/^SWITCH_/i.test(name)),
  )
}
