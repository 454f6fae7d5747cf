import { SwitchAgentsError } from '../base/errors.ts'

/** One message. With a `file`, `body` is its name. */
export interface Post {
  body: string
  thread?: string
  file?: { data: Uint8Array; type?: string }
  /** It is meant to notify everyone in the room. */
  pagesRoom?: true
}

/** A post as its row has it. A file's bytes are in a table of their own; the first release kept them here, as base64. */
export interface StoredPost extends Omit<Post, 'file'> {
  file?: { type?: string } & ({ size: number } | { data: string })
  /** It was posted under a signal, and so does not outlive its process. */
  fenced?: boolean
}

export function expired(): SwitchAgentsError {
  return new SwitchAgentsError(
    'expired',
    'The post expired before it was sent.',
    'Its signal aborted, or its process ended.',
  )
}
