import { closest, distance } from 'fastest-levenshtein'
import type { CommandOptions } from '../../api/agent.ts'
import type { Handler, MessageContext } from '../../api/contexts.ts'
import { ConfigError } from '../../base/errors.ts'
import { allows } from '../../dispatch/questions.ts'
import { isPerson } from '../../switch/messages/senders.ts'
import { parseArguments, usage } from './arguments.ts'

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
    return (ctx) => {
      if (options.allow && !allows(options.allow, ctx.sender)) {
        return ctx.reply(`You may not run \`${name}\`. That goes by sender id, and \`whoami\` tells you yours.`)
      }
      const parsed = options.args ? parseArguments(options.args, ctx.request.replace(/^\S+/, '')) : { args: {} }
      if ('problem' in parsed)
        return ctx.reply(`That did not work: ${parsed.problem}. Usage: \`${usage(name, options.args)}\``)
      return handler(Object.assign(ctx, { args: parsed.args }) as never)
    }
  }

  readonly help = (ctx: MessageContext): unknown => {
    const lines = [...this.#options].map(
      ([name, { args, description }]) => `- \`${usage(name, args)}\`${description ? `: ${description}` : ''}`,
    )
    return ctx.reply([`Write @${this.agent} and then one of these:`, ...lines].join('\n'))
  }

  readonly whoami = (ctx: MessageContext): unknown => ctx.reply(`Your sender id is \`${ctx.sender.id}\``)

  /** For a mention that nothing else handles. */
  readonly unknown = (ctx: MessageContext): unknown => {
    const word = firstWord(ctx.request).slice(0, 40)
    const nearest = closest(word, [...this.#options.keys()])
    const isNear = word !== '' && distance(word, nearest) <= Math.max(1, Math.min(2, Math.floor(nearest.length / 2)))
    // Switch's notices and other agents' chatter are not typos.
    if (!isNear && !isPerson(ctx.sender)) return undefined
    const hint = isNear ? `Did you mean \`${usage(nearest, this.#options.get(nearest)?.args)}\`?` : 'Try `help`.'
    return ctx.reply(`I don't know that command. ${hint}`)
  }
}

export function firstWord(request: string): string {
  return /^[^\s?!.]*/.exec(request)?.[0].toLowerCase() ?? ''
}
