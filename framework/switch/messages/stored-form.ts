const REDACTED = '[redacted]'

/** Without what Switch adds: the zero-width space that defuses a ping, and the name in front of a page. */
const bare = (text: string): string =>
  text
    .replaceAll('\u200b', '')
    .replace(/^(@everyone\s+)+/, '')
    .trim()

/** Whether Switch may have stored `sent` as `stored`. Its guardrails replace what they redact with a placeholder. */
export function isStoredFormOf(sent: string, stored: string): boolean {
  const text = bare(sent)
  const [first = '', ...others] = bare(stored).split(REDACTED)
  const last = others.pop()
  if (last === undefined) return text === first
  if (!text.startsWith(first)) return false
  let position = first.length
  for (const piece of others) {
    const found = text.indexOf(piece, position + 1)
    if (found < 0) return false
    position = found + piece.length
  }
  return text.endsWith(last) && text.length - last.length > position
}
