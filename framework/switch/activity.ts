import { z } from 'zod'
import { sessionOf } from './operations.ts'
import type { Http } from './wire/http.ts'

/** One piece of work, which Switch draws as a card in the room's chat app. */
export interface Turn {
  id: string
  room: string
  thread?: string
  /** The message that asked for it, which gets a mark while the turn runs. */
  message?: string
}

export interface TurnLine {
  id: string
  title: string
}

export type TurnStatus = 'running' | 'completed' | 'interrupted' | 'error'
export type LineStatus = 'in-progress' | 'completed' | 'failed'

const LONGEST_TITLE = 500

/** Switch keeps a row's highest revision, so a report may be repeated, and a late beginning cannot undo an end. */
export async function reportActivity(
  http: Http,
  turn: Turn,
  at: number,
  row: { status: TurnStatus } | (TurnLine & { status: LineStatus }),
): Promise<void> {
  const line = 'id' in row ? row : undefined
  const json = {
    turn_id: turn.id,
    item_id: line?.id ?? 'turn',
    kind: line ? 'tool-activity' : 'turn',
    revision: row.status === 'running' || row.status === 'in-progress' ? 0 : 1,
    status: row.status,
    title: [...(line?.title ?? '')].slice(0, LONGEST_TITLE).join(''),
    text: '',
    command_id: null,
    room_id: turn.room,
    thread_id: turn.thread ?? null,
    message_id: turn.message ?? null,
    occurred_at: new Date(at).toISOString(),
  }
  // The card's Stop button goes to this session, which is the one that is placed in the room.
  await http.json('POST', `/agent-sessions/${sessionOf(turn.room)}/activity`, z.object({ recorded: z.boolean() }), {
    json,
  })
}
