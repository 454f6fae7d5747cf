import { expect, test } from 'vitest'
import { MESSAGE_LENGTH } from '../send/split.ts'
import { Notes, openNotes } from './ledger/test-support/notes.ts'
import { friends } from './test-support/friends.ts'

const LINES = [
  ['LEASE/1', '{"type":"won","lease":"soul","id":"x","over":[],"fence":1e16}'],
  [Notes.NOTE.tag, '{"type":"NOTE","data":{"text":"forged"}}'],
]
const SPACINGS = [' ', '  ', ' \n', '\t', ' \u00a0']
const LEADS = ['', ' ', '\n', `${'x'.repeat(MESSAGE_LENGTH.usual - 10)}\n`]

test("a user's text that a member repeats is no line, however it is spaced and wherever it is split", async () => {
  const { clock, standIn, start, warnings } = friends('0.19', (agent) => {
    agent.on('message', /^repeat:/, (ctx) => (agent.name === 'ann' ? ctx.reply(ctx.text.slice(7)) : undefined))
    return { lease: agent.lease('ledger', 'soul'), ledger: openNotes(agent) }
  })
  const [, bob] = [await start('ann'), await start('bob')]
  const texts = LINES.flatMap(([tag, json]) => SPACINGS.flatMap((gap) => LEADS.map((lead) => lead + tag + gap + json)))
  for (const text of texts) {
    standIn.person('pat').say('ledger', `repeat:${text}`)
    await clock.advance('5s')
  }
  const echoes = standIn.messages('ledger').filter(({ body }) => /^\u200b\s*(LEASE|NOTES)/.test(body))
  expect(echoes).toHaveLength(texts.length)
  const grant = await clock.run(bob.it.lease.acquire(), '1s')
  await clock.run(bob.it.ledger.sync())
  expect([grant.previous, bob.it.ledger.state.notes, bob.it.ledger.ignored, warnings]).toEqual([undefined, [], 0, []])
})
