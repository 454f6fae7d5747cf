import type { CommandOptions } from '../../api/agent.ts'
import type { Handler, MessageContext } from '../../api/contexts.ts'
import { ConfigError } from '../../base/errors.ts'
import { isPerson } from '../../switch/messages/senders.ts'
import { parseArguments } from './arguments.ts'
import { readCall } from './call.ts'
import { usage } from './fields.ts'
import { nearest } from './flags.ts'

/** The commands of all of an agent's plugins, and what the agent says about them. */
export class Commands {
  readonly #options = new Map<string, CommandOptions>()

  constructor(private readonly agent: string) {}

  get size(): number {
    return this.#options.size
  }

  has(name: string): boolean {
    return this.#options.has(name)
  }

  /** Declares a command, and gives the handler that checks its sender and arguments first. */
  define(name: string, options: CommandOptions, handler: Handler<never>): Handler<MessageContext> {
    if (!/^[a-z][a-z0-9_-]*$/.test(name)) {
      throw new ConfigError('bad_command', `"${name}" cannot name a command.`, 'Use one lower-case word, as in deploy.')
    }
    if (this.has(name)) throw new ConfigError('bad_command', `The command ${name} is defined twice.`, 'Rename one.')
    this.#options.set(name, options)
    const { allow, args } = options
    const run = (ctx: MessageContext, isAllowed: unknown): unknown => {
      if (!isAllowed) {
        return ctx.reply(`You may not run \`${name}\`. That goes by sender id, and \`whoami\` tells you yours.`)
      }
      const parsed = parseArguments(args, readCall(ctx.request).rest)
      if ('help' in parsed) return ctx.reply(this.#helpWith(name))
      if ('problem' in parsed) return ctx.reply(`That did not work: ${parsed.problem}. Usage: \`${usage(name, args)}\``)
      return handler(Object.assign(ctx, { args: parsed.args }) as never)
    }
    return (ctx) => {
      const verdict: unknown = typeof allow === 'function' ? allow(ctx.sender) : !allow || allow.includes(ctx.sender.id)
      if (!(verdict as Partial<PromiseLike<unknown>> | undefined)?.then) return run(ctx, verdict)
      return Promise.resolve(verdict).then((isAllowed) => {
        // The try may have been given up while the guard was thinking.
        ctx.signal.throwIfAborted()
        return run(ctx, isAllowed)
      })
    }
  }

  readonly help = (ctx: MessageContext): unknown => {
    const topic = firstWord(readCall(ctx.request).rest)
    if (this.has(topic)) return ctx.reply(this.#helpWith(topic))
    const lines = [...this.#options.keys()].map((name) => `- ${this.#summary(name)}`)
    return ctx.reply([`Write @${this.agent} and then one of these:`, ...lines].join('\n'))
  }

  readonly whoami = (ctx: MessageContext): unknown => ctx.reply(`Your sender id is \`${ctx.sender.id}\``)

  /** For a mention that nothing else handles. */
  readonly unknown = (ctx: MessageContext): unknown => {
    const near = nearest(firstWord(ctx.request), [...this.#options.keys()])
    // Switch's notices and other agents' chatter are not typos.
    if (!near && !isPerson(ctx.sender)) return undefined
    const hint = near ? `Did you mean \`${usage(near, this.#options.get(near)?.args)}\`?` : 'Try `help`.'
    return ctx.reply(`I don't know that command. ${hint}`)
  }

  #summary(name: string): string {
    const { args, description } = this.#options.get(name) ?? {}
    return `\`${usage(name, args)}\`${description ? `: ${description}` : ''}`
  }

  #helpWith(name: string): string {
    const fields = Object.entries(this.#options.get(name)?.args?.shape ?? {})
    const lines = fields.flatMap(([key, { description }]) => (description ? `- \`${key}\`: ${description}` : []))
    return [`Usage: ${this.#summary(name)}`, ...lines].join('\n')
  }
}

/** The word that may name a command, in lower case. */
export const firstWord = (request: string): string => readCall(request).word
