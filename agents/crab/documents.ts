import { once } from 'node:events'
import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'
import { messageOf, SwitchAgentsError, withDeadline } from 'switch-agents'

/** The most that a `Folder` reads. */
export const LARGEST_FILE = 20_000_000
const IMAGES = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s }
const PDF_TIME = 30_000

const PDF_READER = `
const { parentPort, workerData } = require('node:worker_threads')
const { getDocumentProxy, extractText } = require(workerData.library)
getDocumentProxy(workerData.bytes, { verbosity: 0, isEvalSupported: false })
  .then((pdf) => extractText(pdf))
  .then(({ text }) => parentPort.postMessage(text.join('\\n\\n')))`

export function clip(text: string, most: number): string {
  if (text.length <= most) return text
  return `${text.slice(0, most).replace(/[\ud800-\udbff]$/, '')}\n[${text.length - most} more characters]`
}

/** A data URL, if the bytes are an image. */
export function imageUrl(bytes: Buffer): string | undefined {
  const found = Object.entries(IMAGES).find(([, start]) => start.test(bytes.toString('latin1', 0, 12)))
  return found && `data:image/${found[0]};base64,${bytes.toString('base64')}`
}

/** The text of a text file or a PDF. */
export async function textOf(bytes: Buffer, signal: AbortSignal): Promise<string> {
  if (bytes.toString('latin1', 0, 5) === '%PDF-') return readPdf(bytes, signal)
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return bytes.toString('utf16le', 2)
  if (!bytes.subarray(0, 4_096).includes(0)) return bytes.toString()
  throw new SwitchAgentsError('crab_binary', 'This is neither text nor a PDF.', 'Examine it with a script.')
}

/** In a thread of its own, so that a large or hostile PDF cannot stall the agent. */
async function readPdf(bytes: Buffer, signal: AbortSignal): Promise<string> {
  const workerData = { library: findUnpdf(), bytes: new Uint8Array(bytes) }
  const resourceLimits = { maxOldGenerationSizeMb: 512 }
  const worker = new Worker(PDF_READER, { eval: true, workerData, resourceLimits, env: {}, execArgv: [] })
  try {
    const [text] = await withDeadline(PDF_TIME, { signal }, (signal) => once(worker, 'message', { signal }))
    return text.trim() || 'This PDF has no text: it may be a scan.'
  } catch (error) {
    throw new SwitchAgentsError('crab_pdf', `The PDF cannot be read (${messageOf(error)}).`, 'Try another copy of it.')
  } finally {
    await worker.terminate()
  }
}

function findUnpdf(): string {
  try {
    return createRequire(import.meta.url).resolve('unpdf')
  } catch {
    throw new SwitchAgentsError(
      'crab_no_unpdf',
      'Reading PDFs needs unpdf.',
      'Run: npm install --save-exact unpdf@1.7.0',
    )
  }
}
