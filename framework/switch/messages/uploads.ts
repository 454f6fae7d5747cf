import { randomUUID } from 'node:crypto'
import { extname } from 'node:path'
import { LARGEST_FILE } from '../limits.ts'
import { SwitchError } from '../wire/refusals.ts'

export interface OutgoingFile {
  name: string
  data: Uint8Array | string
  /** The media type. Guessed from the name if left out. */
  type?: string
}

/** A file that is read as it is sent. */
export interface StreamedFile extends Omit<OutgoingFile, 'data'> {
  size: number
  pieces: Iterable<Uint8Array>
}

export function streamed(file: OutgoingFile | StreamedFile): StreamedFile {
  if (!('data' in file)) return file
  const bytes = typeof file.data === 'string' ? Buffer.from(file.data) : file.data
  return { name: file.name, type: file.type, size: bytes.length, pieces: [bytes] }
}

/** The name as a form can carry it. */
export const uploadName = (name: string): string => name.replace(/["\\\r\n]/g, '_')

export function checkFile(file: OutgoingFile | StreamedFile): void {
  const { name } = file
  const size = 'data' in file ? Buffer.byteLength(file.data) : file.size
  if (size === 0) throw new SwitchError('refused', `The file ${name} is empty.`, 'Switch takes no empty files.')
  if (size > LARGEST_FILE) {
    throw new SwitchError('too_large', `The file ${name} has ${size} bytes.`, `Switch takes up to ${LARGEST_FILE}.`)
  }
}

export function multipart(
  file: StreamedFile,
  fields: Record<string, string | undefined>,
): { body: Iterable<Uint8Array>; headers: Record<string, string> } {
  const boundary = randomUUID()
  const part = (name: string, rest: string): string =>
    `--${boundary}\r\nContent-Disposition: form-data; name="${name}"${rest}`
  const head = Object.entries(fields)
    .filter(([, value]) => value)
    .map(([name, value]) => part(name, `\r\n\r\n${value}\r\n`))
  const filename = uploadName(file.name)
  const type =
    file.type?.replace(/[\r\n]/g, '') ?? TYPES[extname(file.name).toLowerCase()] ?? 'application/octet-stream'
  head.push(part('file', `; filename="${filename}"\r\nContent-Type: ${type}\r\n\r\n`))
  const [opening, closing] = [Buffer.from(head.join('')), Buffer.from(`\r\n--${boundary}--\r\n`)]
  function* body(): Iterable<Uint8Array> {
    yield opening
    yield* file.pieces
    yield closing
  }
  const headers = {
    'content-type': `multipart/form-data; boundary=${boundary}`,
    'content-length': String(opening.length + file.size + closing.length),
  }
  return { body: body(), headers }
}

// Chat apps show these inline; any other file is offered as a download whatever its type.
const TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.pdf': 'application/pdf',
  '.json': 'application/json',
  '.txt': 'text/plain',
  '.md': 'text/markdown',
  '.csv': 'text/csv',
}
