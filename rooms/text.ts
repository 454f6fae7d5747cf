import { readFileSync, statSync } from 'node:fs'
import { ConfigError, hasCode } from '../framework/base/errors.ts'

/** Text as any editor saved it: UTF-8 or UTF-16, with or without a byte-order mark, and any line ending. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = encodingOf(bytes)
  let text: string
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw notText(name, new TextDecoder(encoding).decode(bytes), '\uFFFD')
  }
  if (text.includes('\0')) throw notText(name, text, '\0')
  return text.replace(/^\uFEFF+/, '').replace(/\r*\n|\r/g, '\n')
}

/** The file's text, or nothing if there is no such file. */
export function readText(path: string, maxBytes: number, name = path): string | undefined {
  let size: number
  try {
    const stats = statSync(path)
    if (stats.isDirectory()) throw new ConfigError('not_a_file', `${name} is a folder.`, 'Name a file.')
    size = stats.size
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined
    throw error
  }
  if (size <= maxBytes) return decodeText(readFileSync(path), name)
  throw new ConfigError('too_large', `${name} has ${size} bytes, and the limit is ${maxBytes}.`, 'Shorten it.')
}

function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le'
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return 'utf-16be'
  return 'utf-8'
}

function notText(name: string, text: string, culprit: string): ConfigError {
  const lines = text.slice(0, text.indexOf(culprit)).split('\n')
  const position = `${name}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`
  return new ConfigError('not_utf8', `${position}: this is not UTF-8 text.`, 'Save the file again as UTF-8.')
}
