import { AsyncResource } from 'node:async_hooks'
import type { Ledger, LedgerLine, LedgerOptions } from '../../api/ledger.ts'
import { ConfigError, messageOf } from '../../base/errors.ts'
import { Listeners } from '../../base/listeners.ts'
import type { Logger } from '../../base/log.ts'
import type { Protocol } from '../../switch/messages/lines.ts'
import type { Host, Running } from '../host.ts'
import type { Group } from '../members.ts'
import { type Line, Lines } from './lines.ts'
import { Upkeep } from './upkeep.ts'

/** Folds a protocol's lines in the group's room. The lines on this machine's disk are in its state from the start. */
export function createLedger<P extends Protocol, State>(
  host: Host<'client' | 'clock' | 'connection' | 'database' | 'log' | 'name' | 'random' | 'signal'>,
  group: Group,
  protocol: P,
  options: LedgerOptions<P, State>,
): Running<Ledger<P, State>> {
  const { room } = group
  const types = new Map(Object.values(protocol).map((type) => [type.type, type]))
  const tag = tagOf(protocol)
  const transient = new Set(options.transient?.map(({ type }) => type))
  const changes = new Changes<LedgerLine<P>>(host.log)
  const lines = new Lines<State>(host, {
    room,
    tag,
    types,
    transient,
    group,
    snapshot: options.snapshot ?? false,
    host: options.host ?? host.name,
    initial: () => options.initial(),
    apply: (state, line) => options.apply(state, line as LedgerLine<P>),
    changed: (line?: Line) => changes.note(line as LedgerLine<P> | undefined),
    posted: () => upkeep.soon(),
  })
  const upkeep: Upkeep = new Upkeep(host, {
    room,
    tag,
    transient,
    group,
    lines,
    inOneChange: (work) => changes.holdDuring(work),
    syncedChanged: () => changes.note(),
  })

  host.rooms.onMessages(room, (messages) => {
    if (lines.receive(messages)) group.doubt()
    if (upkeep.notice(messages)) upkeep.soon()
  })
  host.rooms.onGap(room, () => upkeep.doubt())
  host.connection.changes.add(() => upkeep.doubt())
  group.changes.add(() => {
    host.database.transaction(() => lines.regroup())
    upkeep.checkpoints.doubt()
    upkeep.soon(0)
  })
  const stop = async (): Promise<void> => {
    await upkeep.finish().catch((error) => host.log.warn({ room }, `no last checkpoint: ${messageOf(error)}`))
    lines.fold.recall()
  }
  void upkeep.run()

  const ledger: Ledger<P, State> = {
    get state() {
      return lines.fold.state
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
    sent: () => lines.sent(),
    lines: () => lines.fold.lines() as Iterable<LedgerLine<P>>,
    onChange: (listener) => changes.listeners.add(listener),
  }
  return { it: ledger, stop }
}

export function tagOf(protocol: Protocol): string {
  const [first] = Object.values(protocol)
  if (first) return first.tag
  throw new ConfigError('empty_protocol', 'A ledger needs a protocol with a line type.', 'Add one to the protocol.')
}

/** Tells listeners of changes afterwards, so that they never run inside a transaction or as part of a handler. */
class Changes<Line> {
  readonly listeners: Listeners<[readonly Line[]]>
  #pending: Line[] | undefined
  #isHeld = false

  constructor(log: Logger) {
    this.listeners = new Listeners((error) => log.error({ err: error }, 'a ledger listener failed'))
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
