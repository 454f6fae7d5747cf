import { resolve } from 'node:path'
import { unlessAborted } from '../clock.ts'
import { milliseconds } from '../duration.ts'
import { ConfigError } from '../errors.ts'
import { createLease } from '../lease/lease.ts'
import type { Lease } from '../lease/types.ts'
import { createLedger } from '../ledger/ledger.ts'
import type { LineType } from '../ledger/protocol.ts'
import { StoredValues } from '../store/store.ts'
import type { Agent, CommandOptions, HandlerOptions, Jobs, ScheduleOptions, When } from './api.ts'
import type { Handler, MessageContext } from './context.ts'
import type { Lifecycle } from './lifecycle.ts'
import { type Route, type Scope, topicOfLine } from './router.ts'
import { Run } from './run.ts'
import type { Runtime } from './runtime.ts'
import type { Services } from './services.ts'

const KINDS = ['message', 'mention', 'join', 'control', 'task']

type Filter = RegExp | string | ((ctx: MessageContext) => boolean)

/** The `agent` that one plugin's `setup` is given. */
export function createPluginApi(runtime: Runtime, lifecycle: Lifecycle, services: Services, plugin: string): Agent {
  const { core, options } = runtime
  const scope: Scope = { name: plugin, log: core.log.child({ plugin }), middleware: [] }
  const contended = new Set<Lease>()

  function addRoute(
    topic: string,
    handler: Handler<never>,
    { timeout }: HandlerOptions = {},
    accepts?: Route['accepts'],
  ): void {
    lifecycle.checkInSetup('A handler')
    if (typeof handler !== 'function')
      throw new ConfigError('bad_handler', `The handler for ${topic} is missing.`, 'Pass a function.')
    runtime.router.add(topic, { scope, handler, accepts, timeout: milliseconds(timeout ?? runtime.handlerTimeout) })
  }

  function on(kind: string | LineType, ...rest: unknown[]): void {
    const filter = typeof rest[1] === 'function' ? (rest.shift() as Filter) : undefined
    const [handler, handlerOptions] = rest as [Handler<never>, HandlerOptions?]
    if (typeof kind === 'object' && kind?.schema) addRoute(topicOfLine(kind), handler, handlerOptions, fitsSchema(kind))
    else if (KINDS.includes(kind as string))
      addRoute(kind as string, handler, handlerOptions, filter ? toTest(filter) : undefined)
    else
      throw new ConfigError(
        'bad_handler',
        `"${kind}" is not a kind of event.`,
        `Use ${KINDS.join(', ')}, or a protocol's line type.`,
      )
  }

  function fitsSchema({ schema, type }: LineType): Route['accepts'] {
    return (ctx: MessageContext, line) => {
      const parsed = schema.safeParse(line?.data)
      if (parsed.success) return { data: parsed.data }
      core.counters.invalidLines++
      ctx.log.warn({ sender: ctx.sender.name }, `ignored a ${type} line that does not fit its schema`)
      return false
    }
  }

  function schedule<Data>(
    label: string,
    when: When | undefined,
    handler: Handler<never>,
    settings: ScheduleOptions = {},
  ): Jobs<Data> {
    const { missed = 'once', lease } = settings
    let name = `${plugin}/${settings.name ?? label}`
    while (when && !settings.name && runtime.scheduler.has(name)) name += '+'
    addRoute(`schedule ${name}`, handler, settings, lease && (() => lease.held))
    if (lease && !contended.has(lease)) lifecycle.plugins.onStart.push(() => lease.whileHeld(() => {}))
    if (lease) contended.add(lease)
    return runtime.scheduler.define(name, { missed, lease, when: when as Exclude<When, { at: unknown }> })
  }

  return {
    name: core.name,
    server: core.client.http.server,
    get online() {
      return core.connection.online
    },
    get standIn() {
      return runtime.reader.isStandIn
    },
    log: scope.log,
    clock: core.clock,
    random: core.random,
    signal: lifecycle.stopping,
    store: new StoredValues(core.database, `store:${plugin}`),
    baseDir: resolve(options.baseDir ?? '.'),
    home: options.home && resolve(options.home),
    on,
    command(name: string, ...rest: unknown[]) {
      const [commandOptions, handler] = (rest.length === 1 ? [{}, ...rest] : rest) as [CommandOptions, Handler<never>]
      addRoute(`command ${name}`, handler && runtime.commands.define(name, commandOptions, handler), commandOptions)
    },
    use(middleware) {
      lifecycle.checkInSetup('Middleware')
      scope.middleware.push(middleware)
    },
    onError(handler) {
      lifecycle.checkInSetup('An error boundary')
      // An aborted run has been given up on already, and a stop is not the plugin's error.
      scope.middleware.unshift((ctx, next) =>
        next().catch((error) => (ctx.signal.aborted ? Promise.reject(error) : handler(error, ctx))),
      )
    },
    every: (every, handler, settings) => void schedule(`every ${every}`, { every }, handler, settings),
    cron: (cron, handler, settings) =>
      void schedule(`cron ${cron}`, { cron, timezone: settings?.timezone }, handler, settings),
    jobs: (name, handler, settings) => schedule(name, undefined, handler, settings),
    room: (name) => runtime.room(name),
    rooms: () => runtime.directory.all.map(({ id }) => runtime.room(id)),
    role: services.role,
    lease: (room, name, leaseOptions) =>
      lifecycle.lease(`${room} ${name}`, () =>
        Run.outside(() => createLease(services, room, name, leaseOptions, lifecycle.stopping)),
      ),
    ledger(room, protocol, ledgerOptions) {
      lifecycle.checkInSetup('A ledger')
      return createLedger(services, room, protocol, ledgerOptions)
    },
    web: (webOptions) => lifecycle.addWeb(webOptions, scope.log),
    register: options.register,
    async call(operation, args, { room, signal } = {}) {
      return core.client.call(operation, args, { signal, room: room && (await runtime.directory.resolve(room)) })
    },
    onStart(callback) {
      lifecycle.checkInSetup('`onStart`')
      lifecycle.plugins.onStart.push(callback)
    },
    onStop: (callback) => void lifecycle.plugins.onStop.push(callback),
    onConnection: services.onConnection,
    whenOnline: ({ signal } = {}) => unlessAborted(core.connection.whenOnline(lifecycle.stopping), signal),
  }
}

function toTest(filter: Filter): (ctx: MessageContext) => object | boolean {
  if (typeof filter === 'function') return (ctx) => Boolean(filter(ctx))
  if (typeof filter === 'string') return (ctx) => ctx.request.toLowerCase() === filter.toLowerCase()
  return (ctx) => {
    filter.lastIndex = 0
    const match = filter.exec(ctx.request)
    return match !== null && { match }
  }
}
