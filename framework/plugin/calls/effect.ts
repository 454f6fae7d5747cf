import type { Needs } from '../../core/needs.ts'
import { Attempt } from '../../dispatch/attempt.ts'
import { runStep } from '../../dispatch/durable/steps.ts'

/** What a try wrote down before a request whose answer it may never have got. */
export interface Notes<Note> {
  readonly earlier: Note | undefined
  write(note: Note): void
}

/** In a handler, a change that a later try skips once it has been answered, and can look for if it has not. */
export async function effect<T, Note = never>(
  needs: Needs<'signal'>,
  name: string,
  change: (notes: Notes<Note>) => Promise<T>,
): Promise<T> {
  const attempt = Attempt.current(needs)
  if (!attempt) return change({ earlier: undefined, write() {} })
  return runStep(attempt, name, () => {
    const key = attempt.nextKey('note')
    function write(note: Note): void {
      attempt?.signal.throwIfAborted()
      attempt?.log.set(key, note)
    }
    return change({ earlier: attempt.log.get<Note>(key), write })
  })
}
