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
  /** For this agent's own documents: which lines are in it. */
  marks?: string[]
  /** The time of its first line that was still in the future. */
  pendingFrom?: number
}

export interface Checkpointed {
  isMember(agent: string): boolean
  /** Lines later than this are in the future. */
  horizon(): number
  /** This agent's lines that belong in a checkpoint, in order. */
  ownRecords(): LineRecord[]
  take(records: LineRecord[]): void
}

const markOf = ([at, , id]: LineRecord): string => `${at} ${id}`

/** Each member's own lines, kept in room documents for members whose history does not reach back far enough. */
export class Checkpoints {
  readonly #prefix: string
  readonly #store: Store
  readonly #loaded: Map<string, Loaded>
  /** This agent's documents at the last listing, oldest first. */
  #own: DocumentInfo[] = []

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

  /** Loads the members' documents that have changed, this agent's included: it may have lost its disk. */
  async load(): Promise<void> {
    const { client, database, log } = this.host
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
      })
      if (content === undefined) continue
      const records = parseCheckpoint(content, author)
      const horizon = this.ledger.horizon()
      const future = records.map(([at]) => at).filter((at) => at > horizon)
      database.transaction(() => {
        this.ledger.take(records.filter(([at]) => at <= horizon))
        this.#remember(id, {
          description,
          marks: author === this.host.name ? records.map(markOf) : undefined,
          pendingFrom: future.length > 0 ? Math.min(...future) : undefined,
        })
      })
    }
    this.#own = documents
      .filter((document) => document.creatorId === client.agentId && !this.#isUnread(document))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
  }

  /** This agent's lines that were in none of its documents at the last `load`. */
  unsaved(): LineRecord[] {
    const saved = new Set(this.#own.flatMap(({ id }) => this.#loaded.get(id)?.marks ?? []))
    return this.ledger.ownRecords().filter((record) => !saved.has(markOf(record)))
  }

  /** Fills the newest document, then starts others. Call `load` first, so that nothing unread is overwritten. */
  async save(): Promise<void> {
    const unsaved = this.unsaved()
    let document = this.#own.at(-1)
    const marks = new Set(document && this.#loaded.get(document.id)?.marks)
    let kept = this.ledger.ownRecords().filter((record) => marks.has(markOf(record)))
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
    const { client, name: self, random } = this.host
    const content = formatCheckpoint(records)
    const digest = createHash('sha256').update(content).digest('hex').slice(0, 16)
    const description = `Ledger lines of ${self} (${digest})`
    // The name cannot be guessed, so nobody can take it first.
    const name = existing?.name ?? newId(this.#prefix + self, this.ledger.horizon(), random)
    const room = await this.host.rooms.idOf(this.room)
    const id = await client.writeDocument(room, { name, description, content }, existing?.id)
    this.#remember(id, { description, marks: records.map(markOf) })
    if (!existing) this.#own.push({ id, name, description, creatorId: client.agentId })
  }

  #isUnread({ id, description }: DocumentInfo): boolean {
    return this.#loaded.get(id)?.description !== description
  }

  #hasChanged(document: DocumentInfo): boolean {
    const pendingFrom = this.#loaded.get(document.id)?.pendingFrom
    return this.#isUnread(document) || (pendingFrom !== undefined && pendingFrom <= this.ledger.horizon())
  }

  #remember(id: string, loaded: Loaded): void {
    this.#store.set(id, loaded)
    this.#loaded.set(id, loaded)
  }
}
