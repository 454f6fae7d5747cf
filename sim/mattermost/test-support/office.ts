import { execFile, fork } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { SwitchClient } from '../../../framework/switch/client.ts'
import { bootstrap } from '../../../rooms/bootstrap/index.ts'
import { loadProject, MANIFEST_FILE, readFolder } from '../../../rooms/project.ts'
import type { SwitchUnderTest } from '../../test-support/server.ts'
import { until } from './wait.ts'

export const PACKAGE_DIR = fileURLToPath(new URL('../../..', import.meta.url))
const CLI = join(PACKAGE_DIR, 'dist/cli.js')

/** Ends the names of agents and rooms, so that a suite can run again on the same server. */
export const newSuffix = (): string => `-${randomBytes(4).toString('hex')}`

export const secretsOf = (server: SwitchUnderTest) => ({
  registrationToken: server.registrationToken,
  gateway: server.gatewayLogin,
})

export interface RunningAgent {
  readonly logs: Record<string, unknown>[]
  stop(): Promise<void>
}

/** A project in a temporary folder, whose agents run as processes. Edit `manifest`, then call `bootstrap`. */
export class Office {
  readonly manifest: { agents: Record<string, object>; rooms: Record<string, object> } = { agents: {}, rooms: {} }
  readonly #dir = mkdtempSync(join(tmpdir(), 'switch-agents-office-'))
  readonly #running: RunningAgent[] = []

  constructor(
    private readonly server: SwitchUnderTest,
    files: Record<string, string>,
  ) {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(this.#dir, name), text)
  }

  async bootstrap() {
    const file = join(this.#dir, MANIFEST_FILE)
    writeFileSync(file, JSON.stringify({ version: 1, server: this.server.url, ...this.manifest }))
    return bootstrap({ ...(await loadProject(readFolder(file, {}))), secrets: secretsOf(this.server) })
  }

  async cli(...args: string[]): Promise<string> {
    const options = { cwd: this.#dir, env: { PATH: process.env.PATH, ...this.server.env } }
    const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args], options).catch((error) => {
      throw new Error(`${error.message}${error.stdout}`)
    })
    return stdout
  }

  /** Resolves once the agent is ready. */
  async run(agent: string): Promise<RunningAgent> {
    const child = fork(CLI, ['run', '--as', agent], {
      cwd: this.#dir,
      env: {},
      execArgv: [],
      stdio: [0, 'pipe', 2, 'ipc'],
    })
    const exited = once(child, 'exit')
    const running: RunningAgent = {
      logs: [],
      async stop() {
        if (child.connected) child.send('stop')
        await exited
      },
    }
    this.#running.push(running)
    createInterface({ input: child.stdout }).on('line', (line) => running.logs.push(JSON.parse(line)))
    await until(() => running.logs.some(({ msg }) => msg === 'ready'))
    return running
  }

  client(agent: string): SwitchClient {
    const { id, apiKey } = this.#credentials().agents[agent]
    return new SwitchClient({ server: this.server.url, key: apiKey, agentId: id })
  }

  keyOf(agent: string): string {
    return this.#credentials().agents[agent].apiKey
  }

  roomId(room: string): string {
    return this.#credentials().rooms[room].id
  }

  /** Stops the agents and deletes them from the server. */
  async close(): Promise<void> {
    await Promise.all(this.#running.map((agent) => agent.stop()))
    for (const agent of Object.keys(this.#credentials().agents)) {
      const { http, path } = this.client(agent)
      await http.request('DELETE', path)
    }
    rmSync(this.#dir, { recursive: true, force: true })
  }

  #credentials() {
    return JSON.parse(readFileSync(join(this.#dir, '.switch-agents/credentials.json'), 'utf8'))
  }
}
