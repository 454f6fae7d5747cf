import { ConfigError } from '../base/errors.ts'
import { LARGEST_MESSAGE, wireSize } from '../switch/limits.ts'

/** Mattermost drops a post of over 16,383 characters without a word. Switch splits for the apps that take less. */
export const MESSAGE_LENGTH = { usual: 16_000, least: 500, most: LARGEST_MESSAGE }

export function checkMessageLength(length = MESSAGE_LENGTH.usual): number {
  const { least, most } = MESSAGE_LENGTH
  if (Number.isInteger(length) && length >= least && length <= most) return length
  const fix = `Give a whole number of characters from ${least} to ${most}.`
  throw new ConfigError('bad_message_length', `\`messageLength\` cannot be ${length}.`, fix)
}

// A fence may be indented or quoted. After backticks, a line with more backticks is inline code.
const FENCE = /^([ \t>]*)(`{3,}(?=[^`]*$)|~{3,})/
// Of a longer opening line only the marker is repeated, so that reopening leaves room for content.
const LONGEST_OPENER = 40

// Leaves room for the zero-width spaces that may yet guard a part.
const MOST_BYTES = LARGEST_MESSAGE - 9

const TABLE_ROW = /^\s*\|/
const TABLE_RULE = /^\s*\|[\s:|-]+$/

let graphemes: Intl.Segmenter | undefined

/** The lines that open a code block again in the next part, and close it in this one. */
interface Fence {
  marker: string
  opener: string
  closer: string
}

interface Block {
  lines: string[]
  fence?: Fence
}

/**
 * Splits a text into messages of at most `length` characters that Switch takes too. It cuts at a line's end where it
 * can, else after a space or a pause, and never inside what a reader sees as one character. A code block that fits in one
 * message stays whole; a longer one is closed and reopened, and a table's header is repeated.
 */
export function splitMessage(text: string, length = MESSAGE_LENGTH.usual): string[] {
  const size = (piece: string): number => Math.max(piece.length, (wireSize(piece) * length) / MOST_BYTES)
  if (size(text) <= length) return [text]

  function pack(pieces: string[], room: number): string[] {
    const packed: string[] = []
    let used = Number.POSITIVE_INFINITY
    for (const piece of pieces) {
      const added = size(piece)
      const fits = used + added <= room
      packed.push(fits ? packed.pop() + piece : piece)
      used = fits ? used + added : added
    }
    return packed
  }

  function cut(line: string, room: number): string[] {
    const pieces: string[] = []
    for (let start = 0; start < line.length; ) {
      let most = Math.floor(room)
      while (size(line.slice(start, start + most)) > room) most = Math.floor(most * 0.9)
      const end =
        start + most >= line.length ? line.length : start + cutPoint(line.slice(start, start + most + 4), most)
      pieces.push(line.slice(start, end))
      start = end
    }
    return pieces
  }

  function reopen(lines: string[], { opener, closer }: Omit<Fence, 'marker'>): string[] {
    const room = length - size(`${opener}\n${closer}`)
    const parts = pack(
      lines.flatMap((line) => cut(line, room)),
      room,
    )
    return parts.map((part, index) => {
      const closing = index < parts.length - 1 ? `${part.endsWith('\n') ? '' : '\n'}${closer}` : ''
      return (index > 0 ? opener : '') + part + closing
    })
  }

  const pieces = toBlocks(text).flatMap(({ lines, fence }) => {
    const whole = lines.join('')
    if (size(whole) <= length) return [whole]
    if (fence) return reopen(lines, fence)
    const header = lines.slice(0, 2).join('')
    const isTable = lines.length > 2 && TABLE_RULE.test(lines[1] ?? '') && size(header) < length / 2
    return isTable ? reopen(lines, { opener: header, closer: '' }) : lines.flatMap((line) => cut(line, length))
  })
  return pack(pieces, length)
}

/** The best place to cut `text`, at or before `most`. The rest must not start with what would become a fence. */
function cutPoint(text: string, most: number): number {
  graphemes ??= new Intl.Segmenter()
  const characters = graphemes.segment(text)
  const before = (index: number): number => characters.containing(index)?.index ?? 0
  const startsFence = (index: number): boolean => /^[ \t>]*(```|~~~)/.test(text.slice(index))
  const pause = Math.max(...[...' 。、，！？'].map((mark) => text.lastIndexOf(mark, most - 1)))
  let point = before(pause + 1)
  if (point < most / 2) point = before(most)
  for (let tries = 0; point > 0 && tries < 20 && startsFence(point); tries++) point = before(point - 1)
  // One character that is longer than a whole message is cut between its code points.
  return point || ((text.codePointAt(most - 1) ?? 0) > 0xffff ? most - 1 : most)
}

/** Each line is a block of its own, except in a table or a code block. One that the text leaves open is closed. */
function toBlocks(text: string): Block[] {
  const blocks: Block[] = []
  let open: Required<Block> | undefined
  for (const line of text.split(/(?<=\n)/)) {
    const [start = '', indent = '', marker] = FENCE.exec(line) ?? []
    if (open) {
      open.lines.push(line)
      if (marker?.startsWith(open.fence.marker) && line.trimEnd() === start) open = undefined
    } else if (marker && start.length <= LONGEST_OPENER) {
      const closer = `${indent}${marker}\n`
      open = { lines: [line], fence: { marker, closer, opener: line.length <= LONGEST_OPENER ? line : closer } }
      blocks.push(open)
    } else if (TABLE_ROW.test(line) && TABLE_ROW.test(blocks.at(-1)?.lines[0] ?? '')) blocks.at(-1)?.lines.push(line)
    else blocks.push({ lines: [line] })
  }
  open?.lines.push(`${text.endsWith('\n') ? '' : '\n'}${open.fence.closer}`)
  return blocks
}
