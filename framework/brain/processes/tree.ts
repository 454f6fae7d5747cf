import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'

/** Set in a turn's environment, so that a process which has lost its parent can still be told as the turn's. */
export const MARK = 'BRAIN_TURN'

interface Row {
  pid: number
  parent: number
  isMarked: boolean
}

/** Processes end, or belong to someone else, while they are looked at. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch {
    return undefined
  }
}

function linuxRows(mark: string): Row[] {
  const read = (pid: string, file: string): string =>
    attempt(() => readFileSync(`/proc/${pid}/${file}`, 'latin1')) ?? ''
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => ({
      pid: Number(pid),
      parent: Number(/.*\) \S (\d+)/s.exec(read(pid, 'stat'))?.[1]),
      isMarked: read(pid, 'environ').includes(`${MARK}=${mark}`),
    }))
}

function psRows(): Row[] {
  const table = attempt(() => execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })) ?? ''
  return [...table.matchAll(/(\d+) +(\d+)/g)].map(([, pid, parent]) => ({
    pid: Number(pid),
    parent: Number(parent),
    isMarked: false,
  }))
}

/** Kills a group's leader and all that it started. The programs put commands in groups of their own, so one signal is not enough. */
export function killTree(leader: number, mark: string, isAlive: boolean): void {
  if (process.platform === 'win32') {
    if (isAlive)
      attempt(() => execFileSync('taskkill', ['/pid', `${leader}`, '/t', '/f'], { stdio: 'ignore', windowsHide: true }))
    return
  }
  attempt(() => process.kill(-leader, 'SIGSTOP'))
  const rows = process.platform === 'linux' ? linuxRows(mark) : psRows()
  const doomed = new Set([...(isAlive ? [leader] : []), ...rows.filter((row) => row.isMarked).map((row) => row.pid)])
  for (const pid of doomed) for (const row of rows) if (row.parent === pid) doomed.add(row.pid)
  for (const pid of [leader, ...doomed]) attempt(() => process.kill(-pid, 'SIGKILL'))
  for (const pid of doomed) attempt(() => process.kill(pid, 'SIGKILL'))
}
