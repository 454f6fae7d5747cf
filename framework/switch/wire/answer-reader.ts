import type { z } from 'zod'
import { notSwitch, SwitchError } from './refusals.ts'
import { read } from './shape.ts'

const UPGRADE =
  'Upgrade switch-agents. If that does not help, report it with `switch-agents check --deep --report FILE`.'
// A server that invents names without end must not fill the memory.
const MOST_WARNINGS = 200

/** Reads one server's answers, and says once what in them it does not understand. */
export class AnswerReader {
  /** The server's release, once it has said. */
  version: string | undefined
  readonly #said = new Set<string>()

  constructor(private readonly onWarning?: (message: string) => void) {}

  /** Throws if a needed field is not as expected. `undefined` stands for an answer that was not JSON. */
  decode<T>(what: string, schema: z.ZodType<T>, value: unknown): T {
    if (value === undefined) throw notSwitch(what)
    const reading = read(schema, value)
    if ('field' in reading) throw this.#unexpected(what, reading.field)
    for (const lost of reading.lost) this.#degraded(what, lost)
    return reading.data
  }

  /** For what can be done without as a whole: warns, and gives `undefined`, where `decode` would throw. */
  tolerate<T>(what: string, schema: z.ZodType<T>, value: unknown, lost: string): T | undefined {
    const reading = read(schema, value)
    if ('field' in reading) {
      this.warn(`${this.#unexpected(what, reading.field).reason} Doing without: ${lost}. ${UPGRADE}`, lost)
      return undefined
    }
    for (const fact of reading.lost) this.#degraded(what, fact)
    return reading.data
  }

  /** Says `message`, unless something has been said about `subject`. */
  warn(message: string, subject = message): void {
    if (this.#said.has(subject) || this.#said.size >= MOST_WARNINGS) return
    this.#said.add(subject)
    this.onWarning?.(message)
  }

  get server(): string {
    return `Switch ${this.version ?? '(version not declared)'}`
  }

  #degraded(what: string, lost: string): void {
    this.warn(`Part of ${what} from ${this.server} has an unknown shape. Doing without: ${lost}. ${UPGRADE}`, lost)
  }

  #unexpected(what: string, field: string): SwitchError {
    const part = field ? `the field \`${field}\`` : 'the whole answer'
    const reason = `In ${what} from ${this.server}, ${part} is missing or has an unknown shape.`
    return new SwitchError('unexpected_answer', reason, UPGRADE)
  }
}
