import type { Message, MessageContext } from 'switch-agents'

const MOST_WAITS = 10
const REMEMBERED = 100

/**
 * Waits until the sender has paused for `pause`, and gives the messages of that burst, oldest first. Each mention
 * in it is an event: the first to get here takes them all, and the others end.
 */
export async function takeBurst(ctx: MessageContext, own: Message, pause: number): Promise<Message[]> {
  let burst = [own]
  for (let waits = 0; waits < MOST_WAITS; waits++) {
    const last = burst.at(-1)?.id
    await ctx.sleep(pause)
    burst = await ctx.step('burst', async () => burstAround(own, await ctx.room.history({ thread: ctx.thread }), pause))
    if (burst.at(-1)?.id === last) break
  }
  const ids = ctx.once('ai burst', () => {
    const key = `ai/burst/${ctx.room.id}/${ctx.sender.id}`
    const taken = ctx.agent.store.get<string[]>(key) ?? []
    if (taken.includes(own.id)) return []
    const fresh = burst.map(({ id }) => id).filter((id) => !taken.includes(id))
    ctx.agent.store.set(key, [...taken, ...fresh].slice(-REMEMBERED))
    return fresh
  })
  return ids.length > 0 ? burst.filter(({ id }) => ids.includes(id)) : ctx.abandon()
}

function burstAround(own: Message, history: Message[], pause: number): Message[] {
  const others = history.filter(
    ({ id, sender, thread }) => id !== own.id && sender.id === own.sender.id && thread === own.thread,
  )
  let burst: Message[] = []
  for (const message of [...others, own].sort((a, b) => a.timestamp - b.timestamp)) {
    if (message.timestamp - (burst.at(-1)?.timestamp ?? Infinity) > pause) {
      if (burst.includes(own)) break
      burst = []
    }
    burst.push(message)
  }
  return burst
}
