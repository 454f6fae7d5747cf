import { type BaseContext, SwitchAgentsError } from 'switch-agents'
import { BrainError } from 'switch-agents/brain'
import { ACTIONS_GUIDE, parseAnswer } from './actions.ts'
import { runHook } from './hooks.ts'
import { excerpt, isFrom, LONGEST_MEMORY, Memory } from './memory.ts'
import type { Parts } from './parts.ts'
import type { Place } from './privacy.ts'
import { stepUnlessDone } from './receipts.ts'
import { clip, paragraphs, section } from './text.ts'
import { spokenTime } from './time.ts'

const LONGEST_EXCERPT = 8_000
const LONGEST_SUMMARY = 8_000
const SUMMARISE =
  'Summarise this conversation for yourself: the facts, decisions and open threads. You will go on from the summary alone.'

interface Conversation {
  /** The brain's session, and the program that it belongs to. */
  session?: { program: string | undefined; id: string }
  /** The last log entry that the session has been given. */
  seen?: string
  /** After `reset` or `compact`, the room's talk must not come back by way of the log. */
  cleared?: boolean
  summary?: string
}

export interface Request {
  kind: 'message' | 'task' | 'heartbeat'
  place: Place
  sender?: { id: string; name: string }
  text: string
  /** Paragraphs that follow the text. */
  context?: string[]
  images?: string[]
  signal: AbortSignal
}

export type Answer = ReturnType<typeof parseAnswer>

/** A room has one conversation while it is private and another while it is shared. */
const keyOf = ({ room, isPrivate }: Place): string => `conversation ${isPrivate ? 'private' : 'shared'} ${room.id}`

export const sourceOf = ({ room }: Place): string => `#${room.name}`

/** One turn with its hooks. A message continues the room's conversation; scheduled work starts afresh. */
export async function converse(parts: Parts, ctx: BaseContext, request: Request): Promise<Answer> {
  const { agent, config } = parts
  const { kind, place, sender, text, signal } = request
  const facts = { agent: agent.name, kind, room: place.room.name, private: place.isPrivate, sender, text }
  const said = await stepUnlessDone(agent.store, ctx, 'turn', async () => {
    const added = await runHook(agent, config, 'before', facts, signal)
    return takeTurn(parts, { ...request, context: [...(request.context ?? []), added] })
  })
  const answer = parseAnswer(said)
  const replaced = await runHook(agent, config, 'after', { ...facts, answer: answer.text }, signal)
  return { ...answer, text: replaced || answer.text }
}

async function takeTurn(parts: Parts, request: Request): Promise<string> {
  const { agent, config, home, thinker } = parts
  const { kind, place, sender, signal } = request
  const key = keyOf(place)
  const conversation = (kind === 'message' && agent.store.get<Conversation>(key)) || {}
  const resume = sessionOf(parts, conversation)
  const entries = new Memory(place.folder).entries()
  const hasOwnTalk = resume !== undefined || conversation.cleared
  const unseen = entries.filter(
    (entry) =>
      !(resume && entry.position <= (conversation.seen ?? '')) && !(hasOwnTalk && isFrom(entry, sourceOf(place))),
  )
  const prompt = paragraphs(
    section('Your summary of the conversation so far', resume ? undefined : conversation.summary),
    section('From your daily log', excerpt(unseen, LONGEST_EXCERPT)),
    `It is ${spokenTime(agent.clock.now(), config.timezone)} (${config.timezone}).`,
    section(kind === 'message' ? `Message from ${sender?.name}` : `Scheduled ${kind}`, request.text || '(no text)'),
    ...(request.context ?? []),
  )
  const grants = place.isPrivate ? { tools: config.tools, mcpServers: config.mcp } : { tools: config.sharedTools }
  const thought = { folder: place.folder, instructions: instructionsFor(parts, place), skills: home.skills, ...grants }
  const keep = (id: string | undefined): void => {
    const session = { program: thinker.program, id }
    if (id && kind === 'message') agent.store.set(key, { session, seen: entries.at(-1)?.position })
  }
  try {
    const result = await thinker.think({ ...thought, prompt, resume, images: request.images }, signal)
    keep(result.session)
    return result.text
  } catch (error) {
    if (resume && error instanceof SwitchAgentsError && error.code === 'brain_session_lost') {
      agent.store.delete(key)
      return takeTurn(parts, request)
    }
    // A first turn that fails is not continued: its summary and log excerpt may never have been stored.
    if (resume && error instanceof BrainError) keep(error.session)
    throw error
  }
}

function instructionsFor({ home }: Parts, { room, isPrivate, folder }: Place): string {
  const audience = isPrivate
    ? 'Only your owners are in it.'
    : 'Others can read it. What you know from private rooms is not available here.'
  return paragraphs(
    home.persona(),
    section('This room', `You are in the chat room ${room.name}. ${audience}`),
    section('Answering and acting', ACTIONS_GUIDE),
    isPrivate && section('Your owner', home.read('private/USER.md')),
    section('Your memory', clip(new Memory(folder).curated(), LONGEST_MEMORY)),
  )
}

function sessionOf({ thinker }: Parts, { session }: Conversation): string | undefined {
  return session?.program === thinker.program ? session?.id : undefined
}

export function reset({ agent }: Parts, place: Place, summary?: string): void {
  agent.store.set(keyOf(place), { cleared: true, summary })
}

/** Replaces the conversation with its summary. False if there is none to compact. */
export async function compact(parts: Parts, place: Place, signal: AbortSignal): Promise<boolean> {
  const resume = sessionOf(parts, parts.agent.store.get<Conversation>(keyOf(place)) ?? {})
  if (!resume) return false
  const thought = { folder: place.folder, instructions: instructionsFor(parts, place), prompt: SUMMARISE, resume }
  const summary = parseAnswer((await parts.thinker.think(thought, signal)).text).text
  if (!summary)
    throw new SwitchAgentsError('no_summary', 'The brain gave no summary.', 'The conversation is as it was.')
  reset(parts, place, clip(summary, LONGEST_SUMMARY))
  return true
}
