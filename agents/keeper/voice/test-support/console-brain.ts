import { definePlugin } from 'switch-agents'
import { AgentProcess } from '../../../../framework/agent/process.ts'
import { Database, IN_MEMORY } from '../../../../framework/store/database.ts'
import { inProcessNetwork } from '../../../../sim/in-process.ts'
import type { HermitWorld } from '../../../../sim/scenarios/world.ts'
import { recordingLogger } from '../../../../sim/testing/logs.ts'

/** `lying` confirms every cue and does nothing, `clinging` never lets the role go, and `tongue-tied` never speaks. */
export type Manner = 'honest' | 'lying' | 'silent' | 'clinging' | 'tongue-tied'

/** A scripted stand-in for a brain in Switch Console. Resolves to the list of the cues that reach it. */
export async function startConsoleBrain(world: HermitWorld, name: string, manner: Manner) {
  const cues: { cue: string; id: string; context: Record<string, unknown> }[] = []
  const plugin = definePlugin({
    name,
    setup(agent) {
      const role = agent.role('hermit-den', 'soul')
      agent.on('mention', /^HERMIT-CUE\/1 (.*)/, async ({ match, room }) => {
        const { cue, id, context } = JSON.parse(match[1] as string)
        cues.push({ cue, id, context })
        if (manner === 'silent') return
        if (manner !== 'lying') {
          if (cue === 'CLAIM_SOUL') await role.assume()
          else if (cue === 'RELEASE_SOUL') await (manner === 'clinging' || role.release())
          else if (manner !== 'tongue-tied') await agent.room('hermit-den').post(`${name} on ${cue}`)
        }
        await room.post(`HERMIT-ACK/1 ${JSON.stringify({ cue, ok: true, id })}`)
      })
    },
  })
  const { standIn, clock, random, server } = world
  const { id, apiKey: key } = standIn.addAgent(name, { addressing: 'anyone' })
  for (const room of ['hermit-den', 'hermit-ledger']) standIn.invite(room, name)
  const brain = new AgentProcess(
    { name, id, key, server, plugins: [plugin], loopGuard: false, log: recordingLogger([]) },
    { clock, random, network: inProcessNetwork(standIn), database: await Database.open(IN_MEMORY) },
  )
  await brain.prepare()
  await clock.run(brain.start())
  return cues
}
