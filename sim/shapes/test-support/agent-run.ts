import { TestWorld } from '../../testing/world.ts'
import { checkShapes } from './property.ts'
import { reshapeAnswers } from './reshape.ts'

/** An agent's day, which uses every operation that a running agent has. Gives what came of it. */
async function agentRun(dialect, target = undefined, change = undefined) {
  const world = new TestWorld({ dialect })
  const fields = reshapeAnswers(world.switch, target, change)
  world.room('general', { roles: { lead: { instructions: 'Lead.' } } })
  const errors = []
  const attempt = (work) => work().catch((error) => void errors.push(error))
  const setup = (agent) => {
    const role = agent.role('general', 'lead')
    agent.on('control', (ctx) => attempt(() => ctx.reply(`control ${ctx.command}`)))
    agent.on('join', () => {})
    agent.on('mention', 'chores', async ({ room, reply, id }) => {
      await attempt(() => room.participants())
      await attempt(() => room.details())
      await attempt(() => room.writeDocument('notes', 'Some notes.'))
      await attempt(() => room.readDocument('notes'))
      await attempt(() => role.assume())
      await attempt(() => role.holders())
      await attempt(() => reply('in the thread', { thread: id, files: [{ name: 'b.txt', data: 'b' }] }))
    })
    agent.on('mention', /^echo (.*)/, (ctx) => attempt(() => ctx.reply(ctx.match[1])))
  }
  const bot = await world.start({ name: 'bot', setup }).catch((error) => void errors.push(error))
  if (!bot) return { fields, errors, outcome: [], warnings: [] }
  const ada = world.person('ada')
  await ada.say('@bot echo live', { files: [{ name: 'a.txt', data: 'a' }] })
  await ada.say('@bot chores')
  await ada.say('!reset @bot')
  await world.advance('3s')
  world.switch.inject('burst-loss')
  await ada.say('@bot echo recovered')
  await world.advance('70s')
  if (bot.failure) errors.push(bot.failure)
  const warnings = bot.logs.filter(({ level }) => level === 'warn' || level === 'error').map(({ msg }) => msg)
  bot.crash()
  await world.close()
  return { fields, errors, outcome: ['ready', ...bot.posts.toSorted()], warnings }
}

/** All that a running agent cannot do without, by answer. The way down to each of these is needed too. */
const NEEDED = {
  connection_state: 'generation',
  message: 'room_id|type|payload|message_id|body|sender|timestamp|addressed|thread_id',
  command: 'room_id|type|payload|command|user_id',
  session_command: 'origin|actorId|roomId|body|type',
  list_rooms: 'room_id|name',
  read_context: 'threads|root|replies|id|sender|body|timestamp',
  list_participants: 'id|name|type',
  get_room_detail: 'name|instructions|agent_names',
  list_references: 'documents|id|name|created_by_agent_id',
  create_room_document: 'document_id',
  load_internal_documents: 'content',
  assume_role: '',
  get_role_detail: 'held_by|name',
}

export function checkAgentShapes(dialect, numRuns = undefined) {
  return checkShapes((field, change) => agentRun(dialect, field, change), {
    needed: NEEDED,
    degrades: [[/^get_agent_detail/, 'recovered']],
    numRuns,
  })
}
