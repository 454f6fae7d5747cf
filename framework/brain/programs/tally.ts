import { add, formatSession, NOTHING, since } from '../session.ts'
import type { Program } from '../types.ts'
import type { Report } from './driver.ts'

/** What a turn's reports add up to. */
export class Tally {
  text = ''
  usage = NOTHING
  isDone = false
  failure: string | undefined
  #id: string | undefined

  constructor(
    private readonly program: Program,
    private total = NOTHING,
  ) {}

  get session(): string | undefined {
    return this.#id && formatSession(this.program, { id: this.#id, total: this.total })
  }

  take(report: Report): void {
    if (report.kind === 'session') this.#id = report.id
    if (report.kind === 'text') this.text = report.text
    if (report.kind === 'done') this.isDone = true
    if (report.kind === 'failed') this.failure = report.message
    if (report.kind === 'used') this.usage = add(this.usage, report.usage)
    if (report.kind === 'total' && report.usage.inputTokens > 0) {
      this.usage = add(this.usage, since(this.total, report.usage))
      this.total = report.usage
    }
  }
}
