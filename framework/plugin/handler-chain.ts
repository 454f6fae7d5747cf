import type { Context } from '../api/contexts.ts'
import type { Directory } from '../core/directory.ts'
import type { Needs } from '../core/needs.ts'
import type { Attempt } from '../dispatch/attempt.ts'
import type { Decision } from '../dispatch/delivery.ts'
import type { LoopGuard } from '../dispatch/loop-guard.ts'
import type { CatchUp } from '../receive/catch-up.ts'
import type { Entry } from '../store/entry.ts'
import { type Envelope, LEASE_TAG, parseLine } from '../switch/messages/lines.ts'
import { createContext, type Helpers } from './create-context.ts'
import type { AnyRoute, Match, Router, Scope } from './router.ts'

/** A handler that wants the event, and what to add to its context. */
interface Wanted {
  route: AnyRoute
  extra: object | true
}

const SKIP: Decision = { action: 'skip' }
const PARKED = 'Agents in this room kept answering each other.'

/** From a stored event to its handlers: the limits, open questions, the loop guard, middleware. */
export class HandlerChain {
  constructor(
    private readonly needs: Needs<'counters' | 'log'>,
    private readonly directory: Directory,
    private readonly router: Router,
    private readonly guard: LoopGuard,
    private readonly helpers: Helpers,
    private readonly limits: { catchUp: CatchUp; handlerTimeout: number },
  ) {}

  decide(entry: Entry): Decision {
    const { event, lane, seq } = entry
    if (!event.replayed && this.limits.catchUp.passesOver(entry)) return SKIP
    const message = event.kind === 'message' ? event.message : undefined
    const line = message && parseLine(message)
    if (line?.tag === LEASE_TAG) return SKIP
    if (message && !line) {
      this.guard.hear(lane, message.sender)
      const write = event.mentionOnly ? undefined : this.helpers.questions.offer(entry, message)
      if (write) return { action: 'skip', write }
    }
    const match = this.router.match(event, line)
    if (match.routes.length === 0) return SKIP
    const verdict = message && !line && !event.replayed ? this.guard.admit(lane, message.sender, seq) : undefined
    if (verdict === 'park') {
      this.needs.counters.parked++
      const fields = { room: this.directory.nameOf(lane), sender: message?.sender.name, event: entry.id }
      this.needs.log.warn(fields, 'loop guard: parked a message, because agents kept answering each other')
      return { action: 'park', note: PARKED }
    }
    return {
      action: 'run',
      handle: (attempt) => {
        attempt.onPost = verdict
        return this.#runPlugins(attempt, match, line)
      },
    }
  }

  /** Runs the plugin whose handlers begin at `first`, then the rest. One plugin's failure does not keep the event from the others. */
  #runPlugins(attempt: Attempt, match: Match, line: Envelope | undefined, first = 0): Promise<void> | undefined {
    const { routes, command } = match
    const { scope } = routes[first] as AnyRoute
    let end = first
    while (routes[end]?.scope === scope) end++
    const runPlugin = (): Promise<void> | undefined => {
      const ctx = createContext(attempt, scope, this.helpers, command)
      const wanted: Wanted[] = []
      for (let index = first; index < end; index++) {
        const route = routes[index] as AnyRoute
        const extra = route.accepts?.(ctx, line) ?? true
        if (extra) wanted.push({ route, extra })
      }
      if (wanted.length === 0) return undefined
      return scope.middleware.length > 0
        ? this.#runMiddleware(attempt, scope, ctx, wanted)
        : runHandlers(attempt, ctx, wanted)
    }
    if (end === routes.length) return runPlugin()
    return (async () => runPlugin())().finally(() => this.#runPlugins(attempt, match, line, end))
  }

  async #runMiddleware(attempt: Attempt, scope: Scope, ctx: Context, wanted: Wanted[], depth = 0): Promise<void> {
    const middleware = scope.middleware[depth]
    if (!middleware) return runHandlers(attempt, ctx, wanted)
    const enter = (): void => attempt.enter(`${scope.name}#use${depth}`, this.limits.handlerTimeout)
    enter()
    await middleware(ctx, () => this.#runMiddleware(attempt, scope, ctx, wanted, depth + 1).finally(enter))
  }
}

function runHandlers(attempt: Attempt, ctx: Context, wanted: Wanted[], first = 0): Promise<void> | undefined {
  for (let index = first; index < wanted.length; index++) {
    const { route, extra } = wanted[index] as Wanted
    attempt.enter(route.key, route.timeout)
    const result = route.handler(extra === true ? ctx : Object.assign(ctx, extra)) as
      | Partial<PromiseLike<unknown>>
      | undefined
    if (result?.then) return Promise.resolve(result).then(() => runHandlers(attempt, ctx, wanted, index + 1))
  }
  return undefined
}
