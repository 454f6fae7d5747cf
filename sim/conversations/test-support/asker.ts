import { z } from 'switch-agents'

const args = z.object({ errand: z.coerce.number() })

/**
 * A plugin that asks what each errand says to, and notes what it is given where no crash can erase it.
 * `release` is the code that is deployed: its `wording` goes into some questions, and `shuffle` orders its handlers.
 */
export function asker(errands, release) {
  const questions = new Map()
  const finished = new Set()

  async function put(ctx, clock, wanted, slot) {
    const { kind, from, inThread, timeout, isReworded } = wanted
    const text = `Q${slot}v${isReworded ? release.wording : 0}?`
    const ids = from === 'sender' ? [ctx.sender.id] : from === 'anyone' ? undefined : from
    if (!questions.has(text)) {
      for (const older of questions.values()) if (older.slot === slot) older.replacedAt ??= clock.now()
      questions.set(text, { text, slot, kind, ids, timeout, isReworded, wording: release.wording, results: [] })
    }
    const note = (result) => questions.get(text).results.push({ ...result, at: clock.now() })
    if (kind === 'approve') {
      const { approved, by } = await ctx.approve(text, { from, inThread, timeout })
      return note({ by: by?.id, word: by && (approved ? 'yes' : 'no') })
    }
    const match = kind === 'choice' ? /^(yes|no)$/ : undefined
    const answer = await ctx.ask(text, { from, inThread, timeout, match })
    return note({ by: answer?.sender.id, id: answer?.id })
  }

  function setup(agent) {
    const command = (name, options, run) => () =>
      agent.command(name, { args, ...options }, async (ctx) => {
        const { errand } = ctx.args
        await run(errands[errand].map((wanted, index) => () => put(ctx, agent.clock, wanted, `${errand}.${index}`)))
        await ctx.reply(`done ${errand}`)
        finished.add(errand)
      })
    const together = (asks) => Promise.all(asks.map((ask) => ask()))
    const inTurn = (asks) => asks.reduce((before, ask) => before.then(ask), Promise.resolve())
    const handlers = [
      command('together', {}, together),
      command('serial', {}, inTurn),
      command('threaded', { concurrency: 'thread' }, together),
      () => agent.command('ping', { args }, (ctx) => ctx.reply(`pong ${ctx.args.errand}`)),
      ...Array.from({ length: release.extras }, (_, extra) => () => agent.command(`extra${extra}`, () => {})),
    ]
    for (const add of release.shuffle(handlers)) add()
  }

  return { plugin: { name: 'bot', setup }, questions, finished }
}
