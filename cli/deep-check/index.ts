// `check --deep`: real agents play in a scratch room on the user's own server.

import { Http } from '../../framework/switch/wire/http.ts'
import { checkHealth } from '../../rooms/bootstrap/access.ts'
import { Gateway } from '../../rooms/bootstrap/gateway.ts'
import type { Door } from '../../rooms/bootstrap/state.ts'
import type { Secrets } from '../../rooms/env.ts'
import { cleanUp } from './clean-up.ts'
import { fail, type Outcome, ok, type Result, skip, warn } from './outcome.ts'
import { type Person, Play } from './play.ts'
import { Player } from './player.ts'
import { Recorder } from './recorder.ts'
import { reportOf } from './report.ts'
import { type Link, type Names, ROLE, Scratch, type ScratchAgent } from './scratch.ts'
import { STEPS } from './steps.ts'
import { Overdue, Turn } from './turn.ts'

export interface DeepCheckOptions extends Omit<Link, 'onWarning'> {
  names: Names
  registrationToken: string
  login: Secrets['gateway']
  /** Stops the play. The clean-up still happens. */
  signal: AbortSignal
  person?: Person
  onResult?(result: Result): void
}

export class DeepCheck {
  readonly results: Result[] = []
  readonly scratch: Scratch
  readonly #recorder: Recorder
  readonly #players: Player[] = []
  /** Facts that the server gave in a shape that had to be passed over. */
  readonly #warnings: string[] = []

  constructor(private readonly options: DeepCheckOptions) {
    const { server, clock, network, names, registrationToken } = options
    this.#recorder = new Recorder(network, clock)
    const onWarning = (message: string): void => void this.#warnings.push(message)
    this.scratch = new Scratch({ server, clock, network: this.#recorder, onWarning }, names, registrationToken)
  }

  async run(): Promise<void> {
    try {
      const play = await this.#setUp()
      for (const [subject, step] of Object.entries(STEPS)) {
        if (play && !this.options.signal.aborted) await this.#step(subject, (turn) => step(play, turn))
        else this.#note(subject, skip(this.options.signal.aborted ? 'the check was stopped.' : 'the set-up failed.'))
      }
      if (this.options.signal.aborted) this.#note('check', fail('It was stopped before its end.'))
    } finally {
      await Promise.all(this.#players.map(({ process }) => process.stop()))
      this.#recorder.begin('clean-up')
      for (const outcome of await cleanUp(this.scratch)) this.#note('clean-up', outcome)
    }
  }

  /** The exchanges so far, fit to be published. */
  report(): object {
    const { server, names, registrationToken, login } = this.options
    const own = [...this.scratch.texts, ...Object.values(names)]
    const secrets = [
      new URL(server).hostname,
      registrationToken,
      ...(login ? [login.email, login.password] : []),
      ...this.#players.map(({ scratch }) => scratch.key),
    ]
    return reportOf(this.results, this.#recorder.exchanges, { own, secrets })
  }

  async #setUp(): Promise<Play | undefined> {
    const { scratch } = this
    const { link, names } = scratch
    const { login, person } = this.options
    const agents: ScratchAgent[] = []
    await this.#step('server', async () => {
      await checkHealth(link.server, link)
      for (const name of [names.caller, names.helper]) {
        this.options.signal.throwIfAborted()
        agents.push(await scratch.register(name))
      }
      return describeServer(agents[0] as ScratchAgent)
    })
    const [first, second] = agents
    if (!first || !second) return undefined
    if (login) {
      await this.#step('login', async () => {
        scratch.gateway = await Gateway.login(new Http(link), login)
        await scratch.openToAnyone(scratch.gateway)
        return ok('The gateway login works, and has opened both agents to anyone.')
      })
    }
    await this.#step('room', async () => {
      await scratch.makeRoom(names.room, first)
      return ok(`Made ${names.room}, in no chat app.`)
    })
    const room = scratch.rooms.get(names.room)
    if (!room) return undefined
    await this.#step('listing', (turn) => turn.wait('the listings', readAsBootstrap(scratch, room, first)))
    for (const agent of agents) this.#players.push(await Player.open(agent, link))
    const [caller, helper] = this.#players as [Player, Player]
    const level = await this.#step('connect', async (turn) => {
      await turn.wait('both agents to be ready', Promise.all([caller.process.start(), helper.process.start()]))
      return ok(`Both agents are ready; events come by ${helper.transport}.`)
    })
    return level === 'ok' ? new Play(scratch, room, caller, helper, person) : undefined
  }

  /** A stop cuts waits short, but never a request that makes something: its answer says what to remove. */
  async #step(subject: string, play: (turn: Turn) => Promise<Outcome>): Promise<Outcome['level'] | undefined> {
    const { clock, signal } = this.options
    if (signal.aborted) return undefined
    const turn = new Turn(clock, signal)
    this.#recorder.begin(subject)
    const outcome = await play(turn).catch((error) => {
      if (signal.aborted) return skip('the check was stopped.')
      // The agents try again without a word, so only the wire says why nothing came.
      return fail(error instanceof Overdue ? `${error.message}${this.#recorder.lastFailure()}` : error)
    })
    turn.end()
    this.#note(subject, outcome)
    const warnings = [...this.#warnings.splice(0), ...this.#players.flatMap((player) => player.takeWarnings())]
    for (const warning of new Set(warnings)) this.#note(subject, warn(warning))
    return outcome.level
  }

  #note(subject: string, { level, message }: Outcome): void {
    const result = { level, subject, message }
    this.results.push(result)
    this.options.onResult?.(result)
  }
}

async function describeServer({ door: { client } }: ScratchAgent): Promise<Outcome> {
  const { version } = await client.operations.info()
  const what = `${client.http.isStandIn ? 'A STAND-IN for ' : ''}Switch ${version ?? 'of unknown version (before 0.12.4, or behind a proxy)'}`
  return ok(`${what} answers at ${client.http.server}, and has registered two agents.`)
}

/** Reads the scratch room and its agents through each door, as `bootstrap` and `check` read a manifest's. */
async function readAsBootstrap({ gateway }: Scratch, room: string, agent: ScratchAgent): Promise<Outcome> {
  const doors: [string, Door | undefined][] = [
    ["An agent's key", agent.door],
    ['The gateway', gateway],
  ]
  for (const [which, door] of doors) {
    if (!door) continue
    if ((await door.agentIds()).get(agent.name) !== agent.id) return fail(`${which} does not list the new agent.`)
    await door.agent(agent.id)
    await door.bridges()
    if (!(await door.rooms()).some(({ id }) => id === room)) return fail(`${which} does not list the new room.`)
    const { agents, roles, bridgeId } = await door.room(room)
    if (!agents.includes(agent.name) || !roles.has(ROLE))
      return fail(`${which} shows the room without its agents or role.`)
    if (bridgeId)
      return fail('Switch put the room in a chat app, although it was asked not to. Archive its channel there.')
  }
  return ok('Agents, rooms, roles and chat apps can be read, as bootstrap needs.')
}
