import { type Answer, definePlugin, duration, z } from 'switch-agents'

const RESOLVED = /^resolved[.!]*$/i
const ACK_OR_RESOLVED = /^(ack|resolved)[.!]*$/i
const LONGEST_WAIT = '7d'

/** Opens a thread for each incident, and pages one responder after another until somebody takes it. */
export default definePlugin({
  name: 'on-call',
  config: z.object({
    room: z.string(),
    /** Names to mention, in the order of paging. */
    responders: z.array(z.string()).min(1),
    escalateAfter: duration.prefault('10m'),
  }),
  setup(agent, { room: roomName, responders, escalateAfter }) {
    const room = agent.room(roomName)

    /** Any person in the room may answer, whoever was paged. */
    async function escalate(thread: string): Promise<Answer | undefined> {
      const asking = { thread, match: ACK_OR_RESOLVED }
      let text = 'Say `ack` here to take this.'
      for (const name of responders) {
        const answer = await room.ask(text, { ...asking, mention: name, timeout: escalateAfter })
        if (answer) return answer
        text = `No answer from ${name}. Say \`ack\` here to take this.`
      }
      const last = 'Nobody has taken this. Say `ack` here if you can.'
      return room.ask(last, { ...asking, mention: responders, timeout: LONGEST_WAIT })
    }

    const args = z.object({ summary: z.string() })
    agent.command('page', { description: 'opens an incident', args }, async (ctx) => {
      const { id: thread } = await room.post(`Incident from ${ctx.sender.name}: ${ctx.args.summary}`)
      if (ctx.room.id !== room.id) await ctx.reply(`Opened in ${room.name}.`)

      let answer = await escalate(thread)
      if (answer && !RESOLVED.test(answer.request)) {
        const taken = `${answer.sender.name} has it. Say \`resolved\` here when it is over.`
        answer = await room.ask(taken, { thread, match: RESOLVED, timeout: LONGEST_WAIT })
      }
      const end = answer ? `Resolved by ${answer.sender.name}.` : 'Not resolved in a week. I have stopped watching it.'
      await room.post(end, { thread })
    })
  },
})
