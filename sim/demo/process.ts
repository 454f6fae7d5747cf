import { type ChildProcess, fork } from 'node:child_process'
import { createInterface } from 'node:readline'
import { SwitchAgentsError } from '../../framework/base/errors.ts'
import { KeeperClient } from './client.ts'

/** How long a keeper gets to drain before it is killed. */
const STOP_LIMIT = 8_000

export interface KeeperCommand {
  /** The built command line, `dist/cli.js`. */
  cli: string
  manifest: string
  agent: string
}

/** `switch-agents run keeper` as a child process. It stops by itself if its parent dies. */
export class KeeperProcess {
  /** Everything that it has printed lately. */
  readonly output: string[] = []
  readonly ready: Promise<KeeperClient>
  readonly #child: ChildProcess
  readonly #ended: Promise<unknown>

  constructor({ cli, manifest, agent }: KeeperCommand) {
    // The caller's own server, keys and home must not leak into a keeper that belongs to another manifest.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('SWITCH_')))
    const child = fork(cli, ['run', 'keeper', '--as', agent, '-f', manifest], {
      env: { ...env, LOG_LEVEL: 'info' },
      execArgv: [],
      silent: true,
    })
    this.#child = child
    this.#ended = new Promise((resolve) => child.once('exit', resolve).once('error', resolve))
    this.ready = new Promise((resolve, reject) => {
      let url = ''
      const read = (line: string): void => {
        if (this.output.push(line) > 200) this.output.shift()
        url = /"url":"([^"]+)","msg":"listening"/.exec(line)?.[1] ?? url
        if (line.includes('"msg":"ready"')) resolve(new KeeperClient(url))
      }
      for (const input of [child.stdout, child.stderr]) if (input) createInterface({ input }).on('line', read)
      child.once('close', () => {
        reject(new SwitchAgentsError('keeper_ended', `${agent} ended before it was ready.`, this.output.at(-1) ?? ''))
      })
    })
    // Whoever awaits `ready` hears of a failure; one that nobody awaits any more is none.
    this.ready.catch(() => {})
  }

  get pid(): number | undefined {
    return this.#child.pid
  }

  get running(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null
  }

  /** Ends it with no goodbye, as a closing lid does. */
  async kill(): Promise<void> {
    this.#child.kill('SIGKILL')
    await this.#ended
  }

  async stop(): Promise<void> {
    if (this.#child.connected) this.#child.send('stop', () => {})
    const limit = setTimeout(() => this.#child.kill('SIGKILL'), STOP_LIMIT)
    await this.#ended
    clearTimeout(limit)
  }
}
