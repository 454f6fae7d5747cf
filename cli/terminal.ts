import { createInterface } from 'node:readline/promises'
import { Writable } from 'node:stream'
import { InvalidArgumentError } from 'commander'
import { ConfigError } from '../framework/base/errors.ts'
import { decodeText } from '../rooms/text.ts'

const MAX_INPUT_BYTES = 1_000_000

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`
}

/** Other people's text, with no control character that a terminal would obey. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, '\uFFFD')
}

export function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0))
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(width(column)))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text)
  throw new InvalidArgumentError('Expected a whole number.')
}

export async function readStdin(): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of process.stdin) {
    size += chunk.length
    if (size > MAX_INPUT_BYTES) throw new ConfigError('too_large', 'Standard input is over 1 MB.', 'Send less.')
    chunks.push(chunk)
  }
  return decodeText(Buffer.concat(chunks), 'standard input')
}

/** Asks on the terminal. A secret is not echoed. */
export async function ask(question: string, { isSecret = false } = {}): Promise<string> {
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() })
  const lines = createInterface({ input: process.stdin, output: isSecret ? nowhere : process.stderr, terminal: true })
  if (isSecret) process.stderr.write(question)
  try {
    return (await lines.question(question)).trim()
  } catch {
    throw new ConfigError('cancelled', 'Cancelled.', 'Nothing was changed.')
  } finally {
    lines.close()
    if (isSecret) process.stderr.write('\n')
  }
}
