import { z } from 'zod'
import type { Traits } from '../dialect.ts'
import { conversationOperations } from './conversation.ts'
import type { Operation } from './operation.ts'
import { resourceOperations } from './resources.ts'
import { roomListOperations } from './room-list.ts'
import { roleOperations, roomOperations } from './rooms.ts'
import { scheduleOperations } from './schedules.ts'
import { taskOperations } from './tasks.ts'

const catalogues = new Map<Traits, Map<string, Operation>>()
const schemas = new WeakMap<Operation, object>()

/** What MCP and `/ops` both offer in a dialect. */
export function operationsOf(traits: Traits): Map<string, Operation> {
  let catalogue = catalogues.get(traits)
  if (!catalogue) {
    const all = {
      ...conversationOperations(traits),
      ...roomListOperations(traits),
      ...roomOperations(traits),
      ...roleOperations,
      ...resourceOperations,
      ...(traits.roomSchedules && scheduleOperations),
      ...taskOperations(traits),
    }
    catalogue = new Map(Object.entries(all))
    catalogues.set(traits, catalogue)
  }
  return catalogue
}

export function inputSchema(operation: Operation): object {
  const schema = schemas.get(operation) ?? { ...z.toJSONSchema(operation.input, { io: 'input' }), $schema: undefined }
  schemas.set(operation, schema)
  return schema
}

export type Checked =
  { fault?: undefined; input: unknown } | { fault: 'unexpected' | 'missing' | 'type'; names: string[] }

export function checkArguments({ input }: Operation, given: Record<string, unknown>): Checked {
  const unexpected = Object.keys(given).filter((name) => !Object.hasOwn(input.shape, name))
  if (unexpected.length > 0) return { fault: 'unexpected', names: unexpected.sort() }
  const result = input.safeParse(given)
  if (result.success) return { input: result.data }
  const names = result.error.issues.map((issue) => String(issue.path[0]))
  const missing = names.filter((name) => !(name in given))
  return missing.length > 0 ? { fault: 'missing', names: missing } : { fault: 'type', names }
}
