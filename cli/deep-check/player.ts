import { AgentProcess } from '../../framework/agent/process.ts'
import type { Agent } from '../../framework/api/agent.ts'
import type { ControlContext, MessageContext } from '../../framework/api/contexts.ts'
import { definePlugin } from '../../framework/plugin/define.ts'
import { type LogLine, recordingLogger } from '../../sim/testing/logs.ts'
import { Line } from './line.ts'
import type { Link, ScratchAgent } from './scratch.ts'

/** A message that reached a handler. */
export interface Heard extends Pick<MessageContext, 'id' | 'text' | 'sender' | 'thread' | 'mentioned' | 'recovered'> {
  /** How the step's part in the handler ended. */
  reaction: Promise<unknown>
}

/** A scratch agent, run by the framework as any other is, in memory. Its one plugin notes what reaches it. */
export class Player {
  readonly name: string
  readonly line: Line
  readonly heard: Heard[] = []
  readonly controls: Pick<ControlContext, 'command' | 'sender'>[] = []
  readonly logs: LogLine[] = []
  /** What the handler does on a message, by the message's text. */
  readonly reactions = new Map<string, (ctx: MessageContext) => Promise<unknown>>()
  readonly process: AgentProcess
  /** Set by `open`. */
  agent!: Agent
  #logsRead = 0

  private constructor(
    readonly scratch: ScratchAgent,
    { server, clock, network }: Link,
  ) {
    const { name, id, key } = scratch
    const log = recordingLogger(this.logs)
    const plugins = [definePlugin({ name: 'check', setup: (agent) => this.#setUp(agent) })]
    this.name = name
    this.line = new Line(network)
    this.process = new AgentProcess(
      { name, id, key, server, plugins, log, stopTimeout: '3s' },
      { clock, network: this.line },
    )
  }

  /** Sets the agent up, which needs no server. */
  static async open(scratch: ScratchAgent, link: Link): Promise<Player> {
    const player = new Player(scratch, link)
    await player.process.prepare()
    return player
  }

  get transport(): string {
    return String(this.logs.findLast(({ msg }) => msg === 'online')?.transport)
  }

  /** Takes the warnings that the agent has logged since the last call. */
  takeWarnings(): string[] {
    const fresh = this.logs.slice(this.#logsRead).filter(({ level }) => level === 'warn' || level === 'error')
    this.#logsRead = this.logs.length
    return fresh.map(({ msg, cause }) => `An agent logged: ${msg}${typeof cause === 'string' ? `: ${cause}` : ''}`)
  }

  #setUp(agent: Agent): void {
    this.agent = agent
    agent.on('control', ({ command, sender }) => this.controls.push({ command, sender }))
    agent.on('message', async (ctx) => {
      const { id, text, sender, thread, mentioned, recovered } = ctx
      const reaction = this.reactions.get(text)?.(ctx) ?? Promise.resolve()
      this.heard.push({ id, text, sender, thread, mentioned, recovered, reaction })
      // The step reports a failure. Thrown here, it would make the agent run the handler again.
      await reaction.catch(() => {})
    })
  }
}
