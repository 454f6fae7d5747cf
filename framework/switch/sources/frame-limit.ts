import { LARGEST_FRAME } from '../limits.ts'

/** The event that takes the place of a frame that is too large. */
export const OVERSIZED = 'switch-agents:oversized'

const LONGEST_ID_LINE = 100

/** Passes an event stream on in whole lines, keeping little but the id of a frame that is too large. */
export class FrameLimit {
  #line = ''
  #size = 0

  pass(text: string): string {
    let passed = ''
    let start = 0
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      this.#add(text.slice(start, end + 1))
      passed += this.#endLine()
      start = end + 1
    }
    this.#add(text.slice(start))
    return passed
  }

  #add(part: string): void {
    this.#size += part.length
    if (this.#size <= LARGEST_FRAME || this.#line.length <= LONGEST_ID_LINE) this.#line += part
  }

  #endLine(): string {
    const line = this.#line
    const isOver = this.#size > LARGEST_FRAME
    this.#line = ''
    if (line === '\n' || line === '\r\n') {
      this.#size = 0
      return isOver ? `event: ${OVERSIZED}\ndata:\n\n` : line
    }
    if (line.startsWith(':')) this.#size -= line.length
    return !isOver || (line.startsWith('id:') && line.length <= LONGEST_ID_LINE) ? line : ''
  }
}
