import { definePlugin, defusePings, duration, isPerson, timeZone, z } from 'switch-agents'

/** Asks a room for updates, waits, and posts each person's last one together. */
export default definePlugin({
  name: 'standup',
  config: z.object({
    room: z.string(),
    askAt: z.string().default('0 9 * * 1-5'),
    collectFor: duration.prefault('1h'),
    timezone: timeZone,
  }),
  setup(agent, { room: roomName, askAt, collectFor, timezone }) {
    const room = agent.room(roomName)

    async function summarise(thread: string): Promise<string> {
      const updates = (await room.history({ thread })).filter(({ sender }) => isPerson(sender))
      const lines = new Map(updates.map(({ sender, text }) => [sender.id, `- ${sender.name}: ${text}`]))
      return lines.size > 0 ? `Stand-up summary:\n${[...lines.values()].join('\n')}` : 'Nobody gave an update.'
    }

    agent.cron(
      askAt,
      async (ctx) => {
        const question = await room.post('Stand-up: what did you do, and what is next? Reply in this thread.')
        await ctx.sleep(collectFor)
        await room.post(defusePings(await ctx.step('summary', () => summarise(question.id))))
      },
      // A late question would only be noise. One that was asked gets its summary, however late.
      { name: 'ask', timezone, missed: 'skip', retry: { attempts: 20, backoff: '30s' } },
    )
  },
})
