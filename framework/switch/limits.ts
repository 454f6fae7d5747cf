/** Bytes of one message as JSON-escaped UTF-8. The homeserver takes 65,536 with its own envelope. */
export const LARGEST_MESSAGE = 60_000

/** Switch says 20 MiB, but never answers an upload between the homeserver's cap and that. */
export const LARGEST_FILE = 19_000_000

/** Bytes of a room document. */
export const LARGEST_DOCUMENT = 2 ** 20

/** With a homeserver, Switch times out on a document a little above this. */
export const LARGEST_HOMESERVER_DOCUMENT = 60_000

/** Characters of one frame of an event stream. */
export const LARGEST_FRAME = 2 ** 20

/** The size that Switch counts for a text: quotes and non-ASCII characters weigh more than one. */
export function wireSize(text: string): number {
  return Buffer.byteLength(JSON.stringify(text)) - 2
}
