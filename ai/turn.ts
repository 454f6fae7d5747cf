import type { BaseContext, ConversationOptions, ReplyingContext } from 'switch-agents'

/** A handler's options that suit a model: time to think, threads side by side, and "stop". */
export const turnOptions: ConversationOptions = {
  timeout: '10m',
  concurrency: 'thread',
  cancelOn: 'stop',
  onCancel: (ctx) => ctx.reply('Stopped.'),
}

/** A schedule, a job or a webhook has nobody to answer. */
export function replying(ctx: BaseContext): ReplyingContext | undefined {
  return 'reply' in ctx ? (ctx as ReplyingContext) : undefined
}

/** Says it once for the event, to whoever is waiting. */
export async function tell(ctx: BaseContext, key: string, text: string): Promise<void> {
  await replying(ctx)?.reply(text, { key: `ai ${key}` })
}

/** On Switch's activity card where there is one, and otherwise by typing. */
export function showWorking<T>(ctx: BaseContext, work: () => Promise<T>, label?: string): Promise<T> {
  return replying(ctx)?.room.working(work, { label }) ?? work()
}

/** "stop" must reach the work even if the author passed no `abortSignal`. */
export function signalOf(ctx: BaseContext, given: AbortSignal | undefined): AbortSignal {
  return given && given !== ctx.signal ? AbortSignal.any([ctx.signal, given]) : ctx.signal
}
