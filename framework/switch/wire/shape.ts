// How answers are read. Switch changes every few weeks, so a schema names only the fields that are used.
import { z } from 'zod'

/** What the parse under way has had to do without. Parsing is synchronous, so one variable serves. */
let losses: string[] | undefined

/** A fact that can be done without. Null, missing or reshaped, it is `undefined`; reshaped, `lost` is warned of. */
export function optional<T>(schema: z.ZodType<T>, lost: string): z.ZodType<T | undefined> {
  return schema.optional().catch(({ value }) => {
    if (value !== null) losses?.push(lost)
    return undefined
  })
}

export type Reading<T> = { data: T; lost: string[] } | { field: string }

/** Gives the data and the optional facts that were lost, or the first needed field that is not as expected. */
export function read<T>(schema: z.ZodType<T>, value: unknown): Reading<T> {
  const lost: string[] = []
  losses = lost
  const parsed = schema.safeParse(value)
  losses = undefined
  if (parsed.success) return { data: parsed.data, lost }
  const path = parsed.error.issues[0]?.path ?? []
  const steps = path.map((step) => (typeof step === 'number' ? '[]' : `.${String(step)}`))
  return { field: steps.join('').replace(/^\./, '') }
}

/** A list that later versions wrap in an object, under `key`. Both are read as the object. */
export function listOrPage<T>(key: string, page: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((answer) => (Array.isArray(answer) ? { [key]: answer } : answer), page)
}
