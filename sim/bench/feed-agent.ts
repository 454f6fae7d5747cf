import { keepHeapSmall } from '../../framework/agent/heap.ts'
import { AgentProcess } from '../../framework/agent/process.ts'
import type { Plugin } from '../../framework/api/agent.ts'
import type { AgentOptions } from '../../framework/api/options.ts'

export type AgentInput = Pick<AgentOptions, 'server' | 'home'> & Partial<AgentOptions> & { isEmbedded?: boolean }

/** Starts the real runtime on a file on disk, with nothing switched off, and as `run` does unless it `isEmbedded`. */
export async function startAgent(input: AgentInput, setup: Plugin['setup']): Promise<AgentProcess> {
  process.env.LOG_LEVEL = 'error'
  if (!input.isEmbedded) keepHeapSmall()
  const agent = new AgentProcess({
    name: 'bench',
    id: 'bench',
    key: 'bench-key',
    ...input,
    plugins: [{ name: 'bench', setup }],
  })
  await agent.start()
  return agent
}

/** Has the feed begin, once the agent is ready. */
export async function openFeed(agent: AgentProcess): Promise<void> {
  await agent.wiring?.needs.client.http.request('GET', '/open')
}
