// Nudge and overlap. Their history is in the ledger and the store, so a restart forgets neither it nor the limits.
import { localTime } from 'switch-agents'
import { nudgeDue } from './nudge.ts'
import { type Diary, overlapDue, record, routineOf } from './overlap.ts'
import type { Needs } from './parts.ts'
import { suggestionsFor } from './suggestions.ts'
import { DAY, iso, MINUTE } from './time.ts'

export const CHORES_EVERY = 5 * MINUTE

async function keepDiary({
  agent,
  config,
  records,
  presence,
}: Needs<'agent' | 'config' | 'records' | 'presence'>): Promise<void> {
  const now = records.now()
  const shared = records.story.friends.find((friend) => friend.agent === agent.name)?.routine
  if (!config.overlap) {
    if (shared?.includes('1')) await records.write('HOST_ROUTINE', { slots: '0'.repeat(shared.length) })
    return
  }
  const stored = agent.store.get<Diary>('diary')
  const diary = stored ?? { v: 1, startedAt: now, slots: {} }
  if (presence.present || !stored) agent.store.set('diary', record(diary, now, presence.present ? CHORES_EVERY : 0))
  const slots = routineOf(diary, now)
  if (!slots || slots === shared || now - (agent.store.get<number>('routineSharedAt') ?? 0) < DAY / 2) return
  agent.store.set('routineSharedAt', now)
  await records.write('HOST_ROUTINE', { slots })
}

export async function doChores(
  keeper: Needs<'agent' | 'config' | 'records' | 'presence' | 'lodging' | 'cue'>,
): Promise<void> {
  const { config, records, lodging } = keeper
  await keepDiary(keeper)
  const stay = lodging.holding
  const { story, host } = records
  if (!stay || stay.leaving || story.muted || !records.ledger.synced) return

  const nudge = config.nudge && nudgeDue(story, host, records.now())
  const overlap = config.overlap && overlapDue(story, host, records.now())
  if (nudge) {
    await records.write('NUDGE_SENT', nudge)
    keeper.cue(stay, {
      kind: 'nudge',
      friend: nudge.target_host,
      days: nudge.days_since_hosted,
      neverHosted: !story.visits.some((visit) => visit.host === nudge.target_host),
      suggestions: suggestionsFor(story.favorsLeft),
    })
  } else if (overlap) {
    const { other, start, end } = overlap
    const id = records.newId('ovl')
    const window = { window_start: iso(start), window_end: iso(end) }
    await records.write('OVERLAP_SUGGESTED', { ovl_id: id, hosts: [host, other].sort(), ...window })
    const local = [start, end].map((edge) => localTime(edge, config.timezone).time).join('-')
    keeper.cue(stay, { kind: 'overlap', id, friend: other, start: iso(start), end: iso(end), local })
  }
}
