import { z } from 'zod'
import { AgentProcess } from '../../../framework/agent/process.ts'
import type { Agent } from '../../../framework/api/agent.ts'
import { defineProtocol } from '../../../framework/switch/messages/lines.ts'
import { megabytes, probe } from '../harness.ts'

const Notes = defineProtocol('NOTES/1', { NOTE: z.object({ text: z.string(), place: z.string() }) })

// Needs no server: a ledger's state is there before the agent connects. The first run on a home writes the lines.
probe(async ({ home, lines }: { home: string; lines: number }) => {
  let append = (_: number): unknown => undefined
  let known = 0
  const setup = (agent: Agent): void => {
    const ledger = agent.ledger('bench', Notes, {
      initial: (): unknown[] => [],
      apply: (all, line) => void all.push(line),
    })
    append = (n) => ledger.append(Notes.NOTE, { text: `Note ${n}: ${'words '.repeat(20)}`, place: 'north' })
    known = ledger.state.length
  }
  const options = {
    name: 'bench',
    key: 'bench-key',
    server: 'http://127.0.0.1:9',
    home,
    plugins: [{ name: 'bench', setup }],
  }
  const { needs } = await new AgentProcess(options).prepare()
  const figures = { 'restart, ms': performance.now(), 'resident, MB': megabytes(process.memoryUsage.rss()) }
  if (known === 0) needs.database.transaction(() => Array.from({ length: lines }, (_, n) => append(n)))
  else if (known !== lines) throw new Error(`The ledger has ${known} lines of ${lines}.`)
  return figures
})
