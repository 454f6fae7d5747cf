import { z } from 'zod'
import type { Agent } from '../../../api/agent.ts'
import { defineProtocol } from '../../../switch/messages/lines.ts'

export const Notes = defineProtocol('NOTES/1', {
  NOTE: z.object({ text: z.string() }),
  MOOD: z.object({ mood: z.string() }),
})

export function openNotes(agent: Agent, room = 'ledger') {
  return agent.ledger(room, Notes, {
    initial: () => ({ notes: [] as string[], moods: {} as Record<string, string> }),
    apply(state, line) {
      if (line.type === 'MOOD') state.moods[line.author] = line.data.mood
      else if (line.data.text === 'throw') throw new Error('as asked')
      else state.notes.push(`${line.author}: ${line.data.text}`)
    },
    transient: [Notes.MOOD],
    snapshot: true,
  })
}
