import { z } from 'zod'
import { AgentProcess } from '../../../framework/agent/process.ts'
import type { Agent } from '../../../framework/api/agent.ts'
import { Attempt, type Life } from '../../../framework/dispatch/attempt.ts'
import { EventLogs } from '../../../framework/dispatch/durable/event-log.ts'
import type { Entry } from '../../../framework/store/entry.ts'
import { defineProtocol, formatLine, type LineType } from '../../../framework/switch/messages/lines.ts'
import { probe } from '../harness.ts'
import { grammyBot } from '../peers.ts'

type Dispatch = (n: number) => Promise<unknown>

const NOWHERE = 'http://127.0.0.1:9'

/** From a stored event to its handler: everything but the network and the file. Nothing is connected. */
async function ours(kind: 'commands' | 'lines', names: string[], handler: () => void): Promise<Dispatch> {
  const protocol = defineProtocol(
    'BENCH/1',
    Object.fromEntries(names.map((name) => [name, z.object({ n: z.number() })])),
  )
  const setup = (agent: Agent): void => {
    for (const name of names) {
      if (kind === 'lines') agent.on(protocol[name] as LineType, handler)
      else agent.command(name, handler)
    }
  }
  const options = { name: 'bench', key: 'bench-key', server: NOWHERE, plugins: [{ name: 'bench', setup }] }
  const { needs, chain } = await new AgentProcess(options).prepare()
  const logs = new EventLogs(needs.database)
  const last = names.at(-1) as string
  const text =
    kind === 'commands'
      ? `@bench ${last}`
      : formatLine(protocol[last] as LineType, { id: 'evt', at: 0, host: 'ada', data: { n: 1 } })
  return async (seq) => {
    const sender = { id: '@ada', name: 'ada', isAgent: kind === 'lines' }
    const message = { id: `$${seq}`, text, sender, timestamp: needs.serverClock.startedAt, attachments: [] }
    const event = { kind: 'message', room: 'room', message, addressed: kind === 'commands' } as const
    const entry: Entry = { seq, id: message.id, lane: 'room', at: message.timestamp, tries: 0, crashes: 0, event }
    const log = logs.of(entry.id)
    const decision = chain.decide(entry, log)
    const attempt = new Attempt(needs, entry, log, {} as Life)
    if (decision.action === 'run') await new Promise<void>((done, fail) => attempt.run(decision.handle, done, fail))
  }
}

function grammy(names: string[], handler: () => void): Dispatch {
  const bot = grammyBot(NOWHERE)
  for (const name of names) bot.command(name, handler)
  const text = `/${names.at(-1)}`
  return (n) => {
    const entities = [{ type: 'bot_command', offset: 0, length: text.length }]
    return bot.handleUpdate({
      update_id: n,
      message: { message_id: n, date: 0, chat: { id: 1, type: 'group' }, text, entities },
    })
  }
}

// One event is awaited at a time, and only the last handler wants it.
probe(async ({ kind, count }: { kind: 'commands' | 'lines' | 'grammy'; count: number }) => {
  const names = Array.from({ length: count }, (_, index) => `name${index}`)
  let [sent, handled] = [0, 0]
  const handler = (): void => void handled++
  const dispatch = await (kind === 'grammy' ? grammy(names, handler) : ours(kind, names, handler))
  const rateOver = async (ms: number): Promise<number> => {
    const [start, first] = [performance.now(), sent]
    while (performance.now() - start < ms) await dispatch(sent++)
    return (sent - first) / ((performance.now() - start) / 1_000)
  }
  await rateOver(400)
  const rate = await rateOver(1_000)
  if (handled !== sent) throw new Error(`${sent} events were sent, and ${handled} handled.`)
  return { 'events/s': rate }
})
