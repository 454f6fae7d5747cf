import { AsyncResource } from 'node:async_hooks'
import type { Ledger, LedgerLine, LedgerOptions } from '../../api/ledger.ts'
import { ConfigError, messageOf } from '../../base/errors.ts'
import { Listeners } from '../../base/listeners.ts'
import type { LineType, Protocol } from '../../switch/messages/lines.ts'
import type { Services } from '../host.ts'
import { groupIn, onePerAgent } from '../members.ts'
import { type Line, Lines } from './lines.ts'
import { Upkeep } from './upkeep.ts'

/** Folds a protocol's lines in `room`. The lines on this machine's disk are in its state from the start. */
export function createLedger<P extends Protocol, State>(
  services: Services,
  room: string,
  protocol: P,
  options: LedgerOptions<P, State>,
): Ledger<P, State> {
  const types = new Map(Object.values(protocol).map((type) => [type.type, type]))
  const tag = claimTag(services, room, [...types.values()])
  const transient = new Set(options.transient?.map(({ type }) => type))
  const group = groupIn(services, room)
  const changes = new Changes<LedgerLine<P>>(services)
  const lines = new Lines<State>(services, {
    room,
    tag,
    types,
    transient,
    group,
    host: options.host ?? services.name,
    initial: () => options.initial(),
    apply: (state, line) => options.apply(state, line as LedgerLine<P>),
    changed: (line?: Line) => changes.note(line as LedgerLine<P> | undefined),
    posted: () => upkeep.soon(),
  })
  const upkeep: Upkeep = new Upkeep(services, {
    room,
    tag,
    transient,
    group,
    lines,
    inOneChange: (work) => changes.holdDuring(work),
    syncedChanged: () => changes.note(),
  })

  services.onMessages(room, (messages) => {
    if (lines.receive(messages)) group.doubt()
    if (messages.some(({ sender, text }) => group.has(sender.name) && upkeep.checkpoints.isNotice(text))) upkeep.soon()
  })
  services.onGap(room, () => upkeep.doubt())
  services.onConnection(() => upkeep.doubt())
  group.changes.add(() => {
    services.database.transaction(() => lines.regroup())
    upkeep.soon(0)
  })
  services.onStop(() =>
    upkeep.finish().catch((error) => services.log.warn({ room }, `no last checkpoint: ${messageOf(error)}`)),
  )
  void upkeep.run()

  return {
    get state() {
      return lines.book.state
    },
    get members() {
      return group.members
    },
    get synced() {
      return upkeep.synced
    },
    get ignored() {
      return lines.ignored
    },
    async append(type, data, { signal } = {}) {
      signal?.throwIfAborted()
      const line = lines.append(type, data)
      upkeep.appended(line.type)
      return line as LedgerLine<P>
    },
    sync: () => upkeep.sync(),
    async sent() {
      await Promise.all(lines.unsent)
    },
    onChange: (listener) => changes.listeners.add(listener),
  }
}

/** Two ledgers on the same lines would each miss what the other appends. */
function claimTag(services: Services, room: string, types: LineType[]): string {
  const tag = types[0]?.tag
  if (tag === undefined) {
    throw new ConfigError('empty_protocol', 'A ledger needs a protocol with a line type.', 'Add one to the protocol.')
  }
  if (onePerAgent(services, JSON.stringify(['ledger', room, tag]), () => types) === types) return tag
  const reason = `This agent already has a ledger of ${tag} in ${room}.`
  throw new ConfigError('duplicate_ledger', reason, 'Call agent.ledger once, in setup, and share what it returns.')
}

/** Tells listeners of changes afterwards, so that they never run inside a transaction or as part of a handler. */
class Changes<Line> {
  readonly listeners: Listeners<[readonly Line[]]>
  #pending: Line[] | undefined
  #isHeld = false

  constructor(services: Services) {
    this.listeners = new Listeners((error) => services.log.error({ err: error }, 'a ledger listener failed'))
  }

  note(line?: Line): void {
    if (!this.#pending) queueMicrotask(this.#flush)
    this.#pending ??= []
    if (line) this.#pending.push(line)
  }

  /** A listener that read the state after each of many old checkpoints would fold the whole ledger each time. */
  async holdDuring(work: () => Promise<void>): Promise<void> {
    this.#isHeld = true
    try {
      await work()
    } finally {
      this.#isHeld = false
      queueMicrotask(this.#flush)
    }
  }

  readonly #flush = AsyncResource.bind((): void => {
    const lines = this.#pending
    if (!lines || this.#isHeld) return
    this.#pending = undefined
    this.listeners.emit(lines)
  })
}
