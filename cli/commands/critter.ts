import { spawn } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { Command } from 'commander'
import { runCritter } from '../../agents/keeper/critter/window.ts'
import { sleep, systemClock } from '../../framework/base/clock.ts'
import { hasCode, messageOf, SwitchAgentsError } from '../../framework/base/errors.ts'
import { lockAgent } from '../../framework/store/lock.ts'
import { type KeeperFlags, keeperUrls, withKeeper } from '../local-keeper.ts'
import { stopSignal } from '../stop.ts'

/** How long a critter gets to close its window before it is killed. */
const STOP_LIMIT = 3_000
const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
}

export default function critter(command: Command): void {
  withKeeper(command)
    .option('--stop', 'close the window')
    .action((flags: KeeperFlags & { stop?: boolean }) => (flags.stop ? stop() : show(flags)))
}

/** A desktop has one critter, whatever its manifest, so that `--stop` works from any folder. */
function stateFolder(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env
  const folder = join(XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), '.local', 'state'), 'switch-agents', 'critter')
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  return folder
}

/** Gives the function that frees the lock, or nothing if a critter has it. The lock dies with its owner. */
function takeLock(folder: string): Promise<(() => void) | undefined> {
  return lockAgent(join(folder, 'lock'), 'critter').catch((error) => {
    if (!hasCode(error, 'already_running')) throw error
    return undefined
  })
}

async function answering(urls: string[]): Promise<string | undefined> {
  for (const url of urls) {
    const status = await fetch(`${url}/v1/status`, { signal: AbortSignal.timeout(2_000) })
      .then((response) => response.json())
      .catch(() => undefined)
    if (status?.mood) return url
  }
  return undefined
}

/** At logon the keeper may still be starting. */
async function waitForKeeper(urls: string[], signal: AbortSignal): Promise<string> {
  for (let tries = 0; ; tries++) {
    const url = await answering(urls)
    if (url) return url
    if (tries === 0) console.log(`Waiting for a keeper at ${urls.join(' or ')}. "switch-agents run keeper" starts one.`)
    await sleep(systemClock, 1_000, signal)
  }
}

async function show(flags: KeeperFlags): Promise<void> {
  const urls = await keeperUrls(flags)
  // The webview, its helpers and the browser are child processes.
  for (const name of Object.keys(process.env)) if (/^SWITCH_/i.test(name)) delete process.env[name]
  const folder = stateFolder()
  const unlock = await takeLock(folder)
  if (!unlock) return console.log('Hermit is on this desktop already. "switch-agents critter --stop" closes it.')
  try {
    writeFileSync(join(folder, 'pid'), String(process.pid))
    const findKeeper = (signal: AbortSignal): Promise<string> => waitForKeeper(urls, signal)
    await runCritter({ findKeeper, folder, clock: systemClock, signal: stopSignal(), tell: console.log })
  } catch (error) {
    if (!hasCode(error, 'no_window')) throw error
    console.log(messageOf(error))
    await openInBrowser(urls)
  } finally {
    writeFileSync(join(folder, 'pid'), '')
    unlock()
  }
}

async function openInBrowser(urls: string[]): Promise<void> {
  const url = await answering(urls)
  if (!url) {
    const fix = 'Start it with "switch-agents run keeper", and open that address in a browser.'
    throw new SwitchAgentsError('no_keeper', `No keeper answers at ${urls.join(' or ')}.`, fix)
  }
  console.log(`Opening Hermit's menu in your browser instead: ${url}/`)
  const [program = '', ...args] = OPENERS[process.platform] ?? ['xdg-open']
  spawn(program, [...args, `${url}/`], { detached: true, stdio: 'ignore' })
    .on('error', () => console.log(`${program} is missing, so open that address yourself.`))
    .unref()
}

async function stop(): Promise<void> {
  const folder = stateFolder()
  async function isRunning(): Promise<boolean> {
    const unlock = await takeLock(folder)
    unlock?.()
    return !unlock
  }
  if (!(await isRunning())) return console.log('Hermit is not on this desktop.')
  // Only the lock's owner writes this file, so the number is no stranger's.
  const pid = Number(readFileSync(join(folder, 'pid'), 'utf8'))
  for (const signal of pid > 0 ? ['SIGTERM', 'SIGKILL'] : []) {
    process.kill(pid, signal)
    for (const started = systemClock.monotonic(); systemClock.monotonic() - started < STOP_LIMIT; ) {
      if (!(await isRunning())) return console.log('Hermit has left the desktop. Its keeper goes on.')
      await sleep(systemClock, 50)
    }
  }
  throw new SwitchAgentsError('still_running', "Hermit's window did not close.", 'Run the command again.')
}
