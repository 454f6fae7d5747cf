import { newId } from 'switch-agents'
import type { Happening, StreamEvent } from './api-types.ts'
import { newsOf } from './story/news.ts'
import type { Story } from './story/story.ts'
import { iso } from './time.ts'
import { groupOf, type StatusSources, statusOf } from './views.ts'

interface Shown {
  story: Story
  synced: boolean
  holder: string | null
  status: string
  group: string
}

/** Pushes each change to the pages that are listening. With none, it does no work. */
export class PageFeed {
  readonly #clients = new Set<(event: StreamEvent) => void>()
  #shown: Shown | undefined

  constructor(private readonly keeper: StatusSources) {}

  subscribe(send: (event: StreamEvent) => void): () => void {
    this.#clients.add(send)
    if (!this.#shown) this.update()
    return () => {
      this.#clients.delete(send)
      if (this.#clients.size === 0) this.#shown = undefined
    }
  }

  emit(happening: Happening): void {
    if (this.#clients.size === 0) return
    const now = this.keeper.records.now()
    const event = { v: 1 as const, id: newId('evt', now, this.keeper.agent.random), ts: iso(now), ...happening }
    for (const send of this.#clients) send(event)
  }

  /** Says how things differ from the last time. Lines that are only being caught up on are not news. */
  update(): void {
    if (this.#clients.size === 0) return
    const { records } = this.keeper
    const { story, host } = records
    const status = statusOf(this.keeper)
    const group = groupOf(this.keeper, status)
    const was = this.#shown
    const holder = status.soul_holder
    const { synced } = records.ledger
    this.#shown = {
      story,
      synced,
      holder,
      status: JSON.stringify(status),
      group: JSON.stringify([group.switch, group.hosts]),
    }
    if (!was) return

    if (was.holder && holder !== was.holder && status.switch === 'online') {
      const ended = story.visits.findLast((visit) => visit.host === was.holder)?.departure
      const freed_by = ended === 'present' || ended === 'abrupt' ? 'lease_expiry' : 'release'
      this.emit({ type: 'SOUL_FREE', host: was.holder, data: { previous_holder: was.holder, freed_by } })
    }
    if (holder && holder !== was.holder) this.emit({ type: 'SOUL_CLAIMED', host: holder, data: { holder } })
    if (story !== was.story) {
      for (const happening of newsOf(was.story, story, host, records.now())) {
        if (was.synced || happening.host === host || happening.type === 'NOTE_SENT') this.emit(happening)
      }
      this.emit({ type: 'JOURNEY_CHANGED', host, data: {} })
    }
    if (this.#shown.status !== was.status) this.emit({ type: 'STATUS_CHANGED', host, data: { status } })
    if (this.#shown.group !== was.group) this.emit({ type: 'GROUP_CHANGED', host, data: { group } })
  }
}
