// Each step gives its outcome, or throws the reason why it failed. None relies on another having passed.
import { z } from 'zod'
import { SwitchError } from '../../framework/switch/wire/refusals.ts'
import { GATEWAY_LOGIN } from '../../rooms/bootstrap/actors.ts'
import { playControl } from './control.ts'
import { fail, type Outcome, ok, skip } from './outcome.ts'
import type { Play } from './play.ts'
import { ROLE, ROLE_INSTRUCTIONS } from './scratch.ts'
import type { Turn } from './turn.ts'

/** Longer than a role outlives its last renewal. */
const ROLE_HELD_FOR = 7_000
const FILE = { name: 'check.bin', data: Uint8Array.from({ length: 4_096 }, (_, index) => index % 256) }

const ownerOnly = z.union([
  z.object({ addressing: z.object({ policy: z.literal('owner_only') }) }),
  z.object({
    addressing_policy: z.object({
      rules: z.tuple([z.object({ agents: z.tuple([]), owner_agents: z.literal(false).nullish() })]),
    }),
  }),
])

async function mention(play: Play, turn: Turn): Promise<Outcome> {
  const { caller, helper, scratch } = play
  const answer = play.text('an answer')
  const heard = await play.sendLive(turn, 'a mention', {
    mention: true,
    react: async (ctx) => ctx.mentioned && ctx.reply(answer, { signal: turn.signal }),
  })
  if (!heard.mentioned) {
    const asking = helper.agent.call('get_agent_detail', { agent_id: helper.scratch.id })
    if (scratch.isOpened || !ownerOnly.safeParse(await turn.wait("the agent's policy", asking)).success)
      return fail('The message arrived, but Switch did not mark it as a mention.')
    const fix = scratch.gateway ? "Log in as the agent's owner or as an admin" : `To try it, ${GATEWAY_LOGIN}`
    return skip(`on this server only its owner may mention a new agent. ${fix}.`)
  }
  play.canMention = true
  if (!heard.sender.isAgent || heard.sender.name !== caller.name)
    return fail(`The mention arrived, but not as one from the agent ${caller.name}.`)
  await turn.wait('Switch to take the answer', heard.reaction)
  await play.hears(turn, caller, answer, 'the answer')
  return ok('One agent mentioned the other, and got its answer.')
}

async function thread(play: Play, turn: Turn): Promise<Outcome> {
  const { caller, helper } = play
  const [question, answer] = [play.text('in a thread'), play.text('an answer in the thread')]
  helper.reactions.set(question, (ctx) => ctx.reply(answer, { signal: turn.signal }))
  const root = await play.post(turn, play.text('the start of a thread'))
  await play.post(turn, question, { thread: root })
  const heard = await play.hears(turn, helper, question, 'a message in a thread')
  if (heard.thread !== root) return fail('A message that was posted in a thread arrived outside it.')
  await turn.wait('Switch to take the answer', heard.reaction)
  const answered = await play.hears(turn, caller, answer, 'the answer')
  if (answered.thread !== root) return fail('The answer to a message in a thread arrived outside it.')
  return ok('A message and its answer stayed in their thread.')
}

async function file(play: Play, turn: Turn): Promise<Outcome> {
  const { helper, scratch } = play
  scratch.texts.add(FILE.name)
  helper.reactions.set(FILE.name, async ({ attachments }) => attachments[0]?.download())
  await play.post(turn, '', { files: [FILE] })
  const heard = await play.hears(turn, helper, FILE.name, 'a file')
  const bytes = await turn.wait('the download', heard.reaction)
  if (!Buffer.isBuffer(bytes)) return fail('The message arrived without its file.')
  if (!bytes.equals(FILE.data))
    return fail(`The ${bytes.length} bytes that were downloaded are not those that were sent.`)
  return ok(`${bytes.length} bytes were uploaded, and downloaded unchanged.`)
}

async function role({ caller, helper, room }: Play, turn: Turn): Promise<Outcome> {
  const [own, rival] = [helper.agent.role(room, ROLE), caller.agent.role(room, ROLE)]
  const holders = async (): Promise<string> => (await turn.wait("the role's holders", rival.holders())).join()
  if ((await turn.wait('the role', own.assume())) !== ROLE_INSTRUCTIONS)
    return fail('The role came with other instructions than it was given.')
  await turn.pause(ROLE_HELD_FOR)
  const after = `${ROLE_HELD_FOR / 1_000} s after the role was taken`
  if ((await holders()) !== helper.name) return fail(`Switch does not list the holder, ${after}.`)
  if (!own.held) return fail(`Switch lists the holder, but the agent believes that it has lost the role, ${after}.`)
  const isShared = await turn.wait('the answer to a second claim', rival.assume()).then(
    () => true,
    (error) => (error instanceof SwitchError && !error.transient ? false : Promise.reject(error)),
  )
  if (isShared) return fail('Switch gave an exclusive role to a second agent.')
  await turn.wait('the release', own.release())
  if ((await holders()) !== '') return fail('Switch still lists a holder after the release.')
  return ok(`An exclusive role was taken, kept for ${ROLE_HELD_FOR / 1_000} s, refused to a second agent and released.`)
}

async function history(play: Play, turn: Turn): Promise<Outcome> {
  const { caller, helper } = play
  const posted: string[] = []
  for (const player of [caller, helper, caller]) {
    const text = play.text('for the record')
    posted.push(`${await play.post(turn, text, {}, player)} ${player.name} ${text}`)
    // Messages of one millisecond have no order, and paging goes by time.
    await turn.pause(10)
  }
  const room = helper.agent.room(play.room)
  const read = async (options?: { limit: number; before: number }) =>
    (await turn.wait('history', room.history(options)))
      .map((message) => ({ ...message, index: posted.indexOf(`${message.id} ${message.sender.name} ${message.text}`) }))
      .filter(({ index }) => index >= 0)
  const found = await read()
  const last = found[posted.length - 1]
  if (!last) return fail(`History has ${found.length} of ${posted.length} posts with the right id, sender and text.`)
  if (found.some(({ index }, place) => index !== place)) return fail('History has the posts in the wrong order.')
  const earlier = await read({ limit: 10, before: last.timestamp })
  if (earlier.map(({ index }) => index).join() !== '0,1')
    return fail('The page before a post does not end with the posts before it.')
  return ok('Posts read back in order, with their ids and senders, and so does an earlier page.')
}

async function reconnect(play: Play, turn: Turn): Promise<Outcome> {
  const { helper, canMention } = play
  const missed = play.text('while the agent is away', { mention: canMention })
  try {
    helper.line.cut()
    await turn.until('the agent to notice a cut connection', () => !helper.agent.online)
    await play.post(turn, missed)
  } finally {
    helper.line.restore()
    // It has said that it is offline, which is right.
    helper.takeWarnings()
  }
  await turn.until('the agent to connect again', () => helper.agent.online)
  const heard = await play.hears(turn, helper, missed, 'a message from the outage')
  await play.sendLive(turn, 'after the outage')
  if (canMention && !heard.mentioned) return fail('A mention from the outage arrived as a plain message.')
  if (helper.heard.filter(({ text }) => text === missed).length > 1)
    return fail('A message from the outage was handled twice.')
  const what = `${canMention ? 'mention' : 'message'} that it had missed${heard.recovered ? ', from history' : ''}`
  return ok(`After a cut connection the agent came back, and got the ${what}. Events flow again.`)
}

export const STEPS: Record<string, (play: Play, turn: Turn) => Promise<Outcome>> = {
  mention,
  thread,
  file,
  control: playControl,
  role,
  history,
  reconnect,
}
