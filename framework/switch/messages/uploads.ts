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

export function checkFile({ name, data }: OutgoingFile): void {
  const size = Buffer.byteLength(data)
  if (size === 0) throw new SwitchError('refused', `The file ${name} is empty.`, 'Switch takes no empty files.')
  if (size > LARGEST_FILE) {
    throw new SwitchError('too_large', `The file ${name} has ${size} bytes.`, `Switch takes up to ${LARGEST_FILE}.`)
  }
}

export function multipart(
  file: OutgoingFile,
  fields: Record<string, string | undefined>,
): { body: Uint8Array; headers: Record<string, string> } {
  const boundary = randomUUID()
  const part = (name: string, rest: string): string =>
    `--${boundary}\r\nContent-Disposition: form-data; name="${name}"${rest}`
  const head = Object.entries(fields)
    .filter(([, value]) => value)
    .map(([name, value]) => part(name, `\r\n\r\n${value}\r\n`))
  const filename = file.name.replace(/["\\\r\n]/g, '_')
  const type =
    file.type?.replace(/[\r\n]/g, '') ?? TYPES[extname(file.name).toLowerCase()] ?? 'application/octet-stream'
  head.push(part('file', `; filename="${filename}"\r\nContent-Type: ${type}\r\n\r\n`))
  const body = Buffer.concat([
    Buffer.from(head.join('')),
    Buffer.from(file.data),
    Buffer.from(`\r\n--${boundary}--\r\n`),
  ])
  return { body, headers: { 'content-type': `multipart/form-data; boundary=${boundary}` } }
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
