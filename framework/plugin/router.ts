import type { Context, Middleware } from '../api/contexts.ts'
import type { Logger } from '../base/log.ts'
import type { InboxEvent } from '../store/entry.ts'
import type { Envelope } from '../switch/messages/lines.ts'
import { withoutMention } from '../switch/messages/mentions.ts'
import { firstWord } from './commands/commands.ts'

/** One plugin's part of an agent. */
export interface Scope {
  readonly name: string
  readonly log: Logger
  readonly middleware: Middleware[]
}

export interface Route {
  readonly scope: Scope
  /** Names the handler in post keys and errors. */
  readonly key: string
  readonly order: number
  readonly timeout: number
  /** False if the handler does not want this event; otherwise true, or what to add to its context. */
  accepts?(ctx: never, line: Envelope | undefined): object | boolean
  handler(ctx: never): unknown
}

export type AnyRoute = Omit<Route, 'accepts' | 'handler'> & {
  accepts?(ctx: Context, line: Envelope | undefined): object | boolean
  handler(ctx: Context): unknown
}

export interface Match {
  routes: readonly AnyRoute[]
  command?: string
}

const NONE: readonly AnyRoute[] = []

export const topicOfLine = ({ tag, type }: { tag: string; type: string }): string => `line ${tag} ${type}`

/** Finds an event's handlers by look-up, so that routing costs the same however many there are. */
export class Router {
  readonly #byTopic = new Map<string, AnyRoute[]>()
  readonly #counts = new Map<Scope, number>()
  #size = 0

  /** A topic is a kind of event, `command <name>`, `schedule <name>` or a line's. */
  add(topic: string, route: Omit<Route, 'key' | 'order'>): void {
    const count = this.#counts.get(route.scope) ?? 0
    this.#counts.set(route.scope, count + 1)
    const added = { ...route, key: `${route.scope.name}#${count}`, order: this.#size++ }
    this.#byTopic.set(topic, [...this.#get(topic), added as AnyRoute])
  }

  /** The handlers that may want the event, in the order in which they were added. */
  match(event: InboxEvent, line: Envelope | undefined): Match {
    if (event.kind === 'schedule') return { routes: this.#get(`schedule ${event.name}`) }
    if (event.kind !== 'message') return { routes: this.#get(event.kind) }
    let routes = NONE
    if (!event.mentionOnly) routes = merge(this.#get('message'), line ? this.#get(topicOfLine(line)) : NONE)
    if (!event.addressed) return { routes }
    const word = firstWord(withoutMention(event.message.text))
    const commands = line ? NONE : this.#get(`command ${word}`)
    routes = merge(merge(routes, commands), this.#get('mention'))
    return commands.length > 0 ? { routes, command: word } : { routes }
  }

  /** The handlers that are for mentions alone. */
  get mentionRoutes(): readonly AnyRoute[] {
    return this.#get('mention')
  }

  #get(topic: string): readonly AnyRoute[] {
    return this.#byTopic.get(topic) ?? NONE
  }
}

function merge(a: readonly AnyRoute[], b: readonly AnyRoute[]): readonly AnyRoute[] {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a
  return [...a, ...b].sort((x, y) => x.order - y.order)
}
