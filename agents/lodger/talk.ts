import { type ControlContext, isPerson, type MessageContext, messageOf, SwitchAgentsError } from 'switch-agents'
import { type Call, type Household, obey, shown } from './commands.ts'
import { converse, sourceOf } from './conversation.ts'
import { type LoadResizer, receive } from './files.ts'
import { UNHURRIED } from './parts.ts'
import { replyStep } from './receipts.ts'
import { carryOut, deliver, explain, type Reply, record } from './reply.ts'
import { paragraphs, section } from './text.ts'
import { DAY } from './time.ts'

const PAIR = /^\/?pair\s+(\S+)$/i
const NO_LONGER_PRIVATE = 'Someone who is not my owner is here, so this room is shared from now on.'
const HOW_TO_BE_PRIVATE =
  'This room counts as shared, and has a memory of its own. If only you can read it, say `private`.'

/** Who is heard, and the answer to each thing that they say. */
export function listen(house: Household, loadResizer: LoadResizer): void {
  const { agent, people, privacy } = house
  /** What `!interrupt` ends, by room. */
  const turns = new Map<string, AbortController>()

  /** Whatever goes wrong becomes the reply, except a stop: then the event runs again at the next start. */
  async function answer(ctx: MessageContext | ControlContext, respond: (call: Call) => Promise<Reply>): Promise<void> {
    const { room, sender } = ctx
    const turn = new AbortController()
    const signal = AbortSignal.any([ctx.signal, turn.signal])
    turns.set(room.id, turn)
    const reply = await replyStep(agent.store, ctx, () =>
      room.typing(async () => {
        let isPrivate = false
        try {
          const place = await privacy.place(room, sender.id)
          isPrivate = place.isPrivate
          return await respond({ place, sender, signal })
        } catch (error) {
          if (ctx.signal.aborted || error === agent.signal.reason) throw error
          ctx.log.warn(
            error instanceof SwitchAgentsError ? {} : { err: error },
            `answered with an error: ${messageOf(error)}`,
          )
          return { text: explain(error, isPrivate), isPrivate }
        } finally {
          turns.delete(room.id)
        }
      }),
    )
    await deliver(house, room, ctx.reply, reply)
  }

  async function chat(ctx: MessageContext, call: Call): Promise<Reply> {
    const { place, signal } = call
    const text = ctx.request
    const sender = { id: ctx.sender.id, name: ctx.sender.name }
    const { descriptions, images, problems } = await receive(ctx, place.folder, loadResizer)
    const context = [...descriptions, ...problems, section('Already scheduled', house.agenda.list(place))]
    const said = await converse(house, ctx, { kind: 'message', place, sender, text, context, images, signal })
    record(house, place, sourceOf(place), `${sender.name}: ${text}`)
    const reply = await carryOut(house, place, said, async (action) => {
      if (action.do === 'cancel') return house.agenda.cancel(action.id, place)
      if (action.do !== 'command') return house.agenda.add(action, place, sender)
      return (await obey(house, call, action.text, true)) ?? 'You will have to give that command yourself. See `help`.'
    })
    const silence = said.actions.length > 0 ? 'Done.' : 'The brain gave no answer. Please ask again.'
    const words = reply.text || (reply.files?.length ? '' : silence)
    record(house, place, sourceOf(place), `you: ${words}`)
    return { ...reply, text: paragraphs(greeting(ctx), ...problems, words) }
  }

  function greeting({ sender }: MessageContext): string {
    if (people.standing(sender.id) !== 'owner' || agent.store.get('greeted')) return ''
    agent.store.set('greeted', true)
    return house.home.read('GREETING.md')
  }

  async function pair(ctx: MessageContext, code: string): Promise<string> {
    if (people.owners().length > 0) return 'I have an owner already, who can `admit` others.'
    if (!people.pair(ctx.sender.id, code)) return 'That is not the code. It is shown in the terminal where I run.'
    ctx.log.info({ owner: ctx.sender.id }, 'paired')
    const isPrivate = await privacy.place(ctx.room, ctx.sender.id).then(
      (place) => place.isPrivate,
      () => false,
    )
    return paragraphs('Paired: you are my owner.', greeting(ctx), !isPrivate && HOW_TO_BE_PRIVATE)
  }

  /** People are told once a day. Agents are not, since they might answer. */
  async function turnAway({ sender, state, reply, log }: MessageContext): Promise<void> {
    log.info({ sender: sender.id }, 'not admitted')
    const told = state.get<number>(sender.id)
    if (!isPerson(sender) || (told !== undefined && agent.clock.now() - told < DAY)) return
    state.set(sender.id, agent.clock.now())
    await reply(
      people.owners().length === 0
        ? 'I have no owner yet. If that is you, send me `pair` and the code from my terminal.'
        : `I answer only those whom an owner has admitted. Your sender id is ${shown(sender.id)}`,
    )
  }

  agent.on('message', async ({ room, sender, reply }) => {
    const isOutsider = (isPerson(sender) || sender.isAgent) && people.standing(sender.id) !== 'owner'
    if (!isOutsider || !privacy.isDeclared(room)) return
    privacy.share(room)
    await reply(NO_LONGER_PRIVATE)
  })

  agent.on(
    'mention',
    async (ctx) => {
      const code = PAIR.exec(ctx.request)?.[1]
      if (code) return ctx.reply(await replyStep(agent.store, ctx, () => pair(ctx, code)))
      if (/^\/?whoami$/i.test(ctx.request)) return ctx.reply(`Your sender id is ${shown(ctx.sender.id)}`)
      if (!people.standing(ctx.sender.id)) return turnAway(ctx)
      return answer(ctx, async (call) => {
        const text = ctx.attachments.length === 0 ? await obey(house, call, ctx.request) : undefined
        if (text === undefined) return chat(ctx, call)
        return { text, isPrivate: call.place.isPrivate && privacy.isDeclared(ctx.room) }
      })
    },
    UNHURRIED,
  )

  agent.on(
    'control',
    async (ctx) => {
      if (!people.standing(ctx.sender.id)) return
      if (ctx.command === 'interrupt') {
        turns
          .get(ctx.room.id)
          ?.abort(new SwitchAgentsError('interrupted', 'I was interrupted.', 'Ask again if you like.'))
      } else if (ctx.command === 'reset' || ctx.command === 'compact') {
        await answer(ctx, async (call) => ({ text: (await obey(house, call, ctx.command)) ?? 'Done.' }))
      }
    },
    UNHURRIED,
  )
}
