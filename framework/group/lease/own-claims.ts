import { type End, formatLeaseLine } from './lines.ts'
import type { LeasePort, OpenClaims } from './port.ts'

/** The claims that this member has yet to drop, kept on disk so that a restarted process drops those and no others. */
export class OwnClaims {
  readonly #open: OpenClaims
  readonly #owed: Set<string>
  #flushing: Promise<void> = Promise.resolve()

  constructor(
    private readonly port: LeasePort,
    private readonly lease: string,
  ) {
    this.#open = port.loadClaims()
    this.#owed = new Set(Object.keys(this.#open))
  }

  get owing(): boolean {
    return this.#owed.size > 0
  }

  /** Records a new claim before it is posted, and returns its id. */
  create(): string {
    const { clock, random } = this.port
    const id = `${clock.now().toString(36)}-${Math.floor(random() * 2 ** 32).toString(36)}`
    this.record(id, null)
    return id
  }

  record(id: string, end: End | null): void {
    this.#open[id] = end
    this.port.saveClaims(this.#open)
  }

  /** Marks a claim for the next `flush`. */
  abandon(id: string): void {
    this.#owed.add(id)
  }

  /** Posts a `drop` for each abandoned claim. Any that fails stays owed. */
  flush(): Promise<void> {
    const post = async (): Promise<void> => {
      for (const id of this.#owed) {
        await this.port.post(formatLeaseLine({ type: 'drop', lease: this.lease, id, end: this.#open[id] ?? undefined }))
        this.#owed.delete(id)
        delete this.#open[id]
        this.port.saveClaims(this.#open)
      }
    }
    this.#flushing = this.#flushing.then(post, post)
    return this.#flushing
  }
}
