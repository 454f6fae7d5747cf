import { createHash } from 'node:crypto'
import { messageOf } from '../../base/errors.ts'
import { newId } from '../../base/ids.ts'
import type { Store } from '../../store/store.ts'
import { StoredValues } from '../../store/store.ts'
import type { DocumentInfo } from '../../switch/client.ts'
import { wireSize } from '../../switch/limits.ts'
import { SwitchError } from '../../switch/wire/refusals.ts'
import type { Host } from '../host.ts'
import { checkpointRow, formatCheckpoint, type LineRecord, parseCheckpoint } from './records.ts'

const LARGEST_CHUNK = 48_000

/** What is remembered of a document, by its id. */
interface Loaded {
  /** It holds a digest of the content, so an unchanged document is not loaded again. */
  description: string
  isOwn?: boolean
  /** The time of its first line that was still in the future. */
  pendingFrom?: number
}

export interface Checkpointed {
  isMember(agent: string): boolean
  /** Lines later than this are in the future. */
  horizon(): number
  /** This agent's lines that belong in a checkpoint, in order: those in this document, or else those in none. */
  ownRecords(document?: string): LineRecord[]
  /** Notes that one of this agent's documents has these lines and no others. */
  setDocument(document: string, records: LineRecord[]): void
  take(records: LineRecord[]): void
}

/** Each member's own lines, kept in room documents for members whose history does not reach back far enough. */
export class Checkpoints {
  readonly #prefix: string
  readonly #store: Store
  readonly #loaded: Map<string, Loaded>
  /** This agent's newest document, which may have room. */
  #newest: DocumentInfo | undefined
  /** The list grows with the ledger, so it is asked for only when there is reason to think that it has changed. */
  #doubts = 1

  constructor(
    private readonly host: Host<'client' | 'database' | 'log' | 'name' | 'random'>,
    private readonly room: string,
    tag: string,
    private readonly ledger: Checkpointed,
  ) {
    this.#prefix = `ledger-${tag.replace('/', '.')}-`
    this.#store = new StoredValues(host.database, JSON.stringify(['checkpoints', room, tag]))
    this.#loaded = new Map(this.#store.entries<Loaded>())
  }

  /** Whether a message is Switch's notice that one of these documents was written. */
  isNotice(text: string): boolean {
    return text.includes(`“${this.#prefix}`)
  }

  /** Makes the next `load` list the documents. */
  doubt(): void {
    this.#doubts++
  }

  /** Loads the members' documents that have changed, this agent's included: it may have lost its disk. */
  async load(): Promise<void> {
    const { client, database, log } = this.host
    const doubts = this.#doubts
    if (doubts === 0 && ![...this.#loaded.values()].some((loaded) => this.#isDue(loaded))) return
    const room = await this.host.rooms.idOf(this.room)
    const documents = (await client.documents(room)).filter(({ name }) => name.startsWith(this.#prefix))
    const changed = documents.filter((document) => this.#hasChanged(document))
    const agents = changed.length > 0 ? (await client.participants(room)).filter(({ isAgent }) => isAgent) : []
    for (const { id, name, description, creatorId } of changed) {
      const author = agents.find((agent) => agent.id === creatorId)?.name
      if (author === undefined || !this.ledger.isMember(author)) continue
      const content = await client.readDocument(room, id).catch((error) => {
        if (!(error instanceof SwitchError) || error.transient) throw error
        log.warn({ room: this.room, document: name }, `checkpoint not loaded: ${messageOf(error)}`)
        this.doubt()
      })
      if (content === undefined) continue
      const records = parseCheckpoint(content, author)
      const horizon = this.ledger.horizon()
      const future = records.map(([at]) => at).filter((at) => at > horizon)
      const isOwn = author === this.host.name
      database.transaction(() => {
        this.ledger.take(records.filter(([at]) => at <= horizon))
        if (isOwn) this.ledger.setDocument(id, records)
        this.#remember(id, {
          description,
          isOwn,
          pendingFrom: future.length > 0 ? Math.min(...future) : undefined,
        })
      })
    }
    const own = documents
      .filter((document) => document.creatorId === client.agentId && !this.#isUnread(document))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
    const ownIds = new Set(own.map(({ id }) => id))
    for (const [id, { isOwn }] of this.#loaded) if (isOwn && !ownIds.has(id)) this.#forget(id)
    this.#newest = own.at(-1)
    this.#doubts -= doubts
  }

  /** Fills the newest document, then starts others. Call `load` first, so that nothing unread is overwritten. */
  async save(): Promise<void> {
    const unsaved = this.ledger.ownRecords()
    let document = this.#newest
    let kept = document ? this.ledger.ownRecords(document.id) : []
    for (let next = 0; next < unsaved.length; document = undefined, kept = []) {
      const chunk = [...kept]
      let size = wireSize(formatCheckpoint(chunk))
      for (; next < unsaved.length; next++) {
        const record = unsaved[next] as LineRecord
        size += wireSize(checkpointRow(record))
        if (size > LARGEST_CHUNK && chunk.length > 0) break
        chunk.push(record)
      }
      if (chunk.length > kept.length) await this.#write(chunk, document)
    }
  }

  async #write(records: LineRecord[], existing: DocumentInfo | undefined): Promise<void> {
    const { client, database, name: self, random } = this.host
    const content = formatCheckpoint(records)
    const digest = createHash('sha256').update(content).digest('hex').slice(0, 16)
    const description = `Ledger lines of ${self} (${digest})`
    // The name cannot be guessed, so nobody can take it first.
    const name = existing?.name ?? newId(this.#prefix + self, this.ledger.horizon(), random)
    const room = await this.host.rooms.idOf(this.room)
    const id = await client.writeDocument(room, { name, description, content }, existing?.id).catch((error) => {
      // It may have been written all the same, or deleted since the last listing.
      this.doubt()
      throw error
    })
    database.transaction(() => {
      this.ledger.setDocument(id, records)
      this.#remember(id, { description, isOwn: true })
    })
    this.#newest = { id, name, description, creatorId: client.agentId }
  }

  #isUnread({ id, description }: DocumentInfo): boolean {
    return this.#loaded.get(id)?.description !== description
  }

  #hasChanged(document: DocumentInfo): boolean {
    return this.#isUnread(document) || this.#isDue(this.#loaded.get(document.id))
  }

  #isDue(loaded: Loaded | undefined): boolean {
    return loaded?.pendingFrom !== undefined && loaded.pendingFrom <= this.ledger.horizon()
  }

  /** The lines of an own document that is gone or cannot be read are unsaved again. */
  #forget(id: string): void {
    this.host.database.transaction(() => {
      this.ledger.setDocument(id, [])
      this.#store.delete(id)
    })
    this.#loaded.delete(id)
  }

  #remember(id: string, loaded: Loaded): void {
    this.#store.set(id, loaded)
    this.#loaded.set(id, loaded)
  }
}
