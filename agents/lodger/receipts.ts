import type { BaseContext, Store } from 'switch-agents'
import { DAY } from './time.ts'

// Release 0.1 kept finished work as receipts in the store. These honour them, for an event that it left half done.

const PREFIX = 'receipt '
const KEPT_FOR = 7 * DAY

/** `ctx.step`, unless the event has a receipt for that work. */
export async function stepUnlessDone<T>(
  store: Store,
  ctx: BaseContext,
  name: string,
  work: () => T | Promise<T>,
): Promise<T> {
  const receipt = store.get<{ value: T }>(`${PREFIX}${ctx.id} ${name}`)
  return receipt ? receipt.value : ctx.step(name, work)
}

/** The step that makes an event's reply, with its turn and its actions. */
export async function replyStep<T>(store: Store, ctx: BaseContext, work: () => T | Promise<T>): Promise<T> {
  const key = PREFIX + ctx.id
  const receipt = store.get<{ value: T }>(key)
  if (receipt) return receipt.value
  const turn = store.get<{ at: number }>(`${key} turn`)
  if (!turn) return ctx.step('reply', work)
  // The jobs that it added are on record outside any step, so inside one they would be added again.
  const value = await work()
  store.set(key, { at: turn.at, value })
  return value
}

export function pruneReceipts(store: Store, now: number): void {
  for (const [key, receipt] of store.entries<{ at: number }>()) {
    if (key.startsWith(PREFIX) && now - receipt.at > KEPT_FOR) store.delete(key)
  }
}
