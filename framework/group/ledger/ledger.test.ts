import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { defineProtocol, formatLine } from '../../switch/messages/lines.ts'
import { friends } from '../test-support/friends.ts'
import { formatCheckpoint } from './records.ts'
import { Notes, openNotes } from './test-support/notes.ts'

const note = (member: { it: ReturnType<typeof openNotes> }, text: string) => member.it.append(Notes.NOTE, { text })
const line = (id: string, at: number, text: string) => formatLine(Notes.NOTE, { id, at, host: 'ann', data: { text } })
const YEAR = 365 * 86_400_000

describe.each(['0.9', '0.19', '0.31', '0.32'] as const)('on the %s stand-in', (dialect) => {
  test('members agree after lost posts, lost events, a restart of Switch and a crash', async () => {
    const { clock, standIn, start } = friends(dialect, openNotes)
    const members = [await start('ann'), await start('bob', { skew: 90_000 }), await start('cat', { skew: -90_000 })]
    const kinds = ['drop-ack', 'drop-request', 'burst-loss', 'delay'] as const
    const cures = kinds.map((kind) => standIn.inject(kind, { rate: 0.1 }))
    for (let round = 0; round < 20; round++) {
      for (const member of members) await note(member, `${round}`)
      if (round === 8) standIn.restart()
      if (round === 12) {
        members[0].crash()
        members[0] = await start('ann', { disk: members[0].disk })
      }
      await clock.advance('1s')
    }
    for (const cure of cures) cure()
    await clock.advance('5m')
    expect(new Set(members[0].it.state.notes).size).toBe(60)
    expect(members[0].it.state.notes).toHaveLength(60)
    for (const { it } of members) expect([it.synced, it.state]).toEqual([true, members[0].it.state])
  })

  test('a newcomer and a member with a lost disk get every line while the others are off', async () => {
    const { clock, start, bury, client, room, warnings } = friends(dialect, openNotes)
    const [ann, bob] = [await start('ann'), await start('bob')]
    for (let count = 0; count < 60; count++) await note(count % 6 ? ann : bob, `${count} ${'"é'.repeat(300)}`)
    await clock.advance('1m')
    await note(ann, 'just before the stop')
    await ann.stop()
    await clock.advance('1s')
    const { notes } = bob.it.state
    bob.crash()
    bury()

    const [cat, annAgain] = [await start('cat'), await start('ann')]
    await clock.run(Promise.all([cat.it.sync(), annAgain.it.sync()]))
    expect(notes).toHaveLength(61)
    expect([cat.it.state.notes, annAgain.it.state.notes]).toEqual([notes, notes])

    await note(annAgain, 'after the loss')
    await clock.advance('1m')
    const eve = client('eve')
    const documents = await clock.run(eve.documents(room))
    const contents = await clock.run(Promise.all(documents.map(({ id }) => eve.readDocument(room, id))))
    expect(documents.length).toBeGreaterThan(2)
    expect(Math.max(...contents.map((content) => Buffer.byteLength(JSON.stringify(content))))).toBeLessThan(50_000)
    expect(contents.join('\n').match(/"NOTE"/g)).toHaveLength(62)
    expect(warnings.filter((warning) => /ledger|checkpoint/.test(warning))).toEqual([])
  })
})

test('a member that slept past the reach of history catches up when it wakes', async () => {
  const { clock, standIn, start, bury } = friends('0.9', openNotes)
  const [ann, bob] = [await start('ann'), await start('bob')]
  await clock.advance('10s')
  bob.closeLid(7 * 86_400_000)
  await note(ann, 'while you were away')
  await ann.stop()
  bury()
  standIn.restart()
  await clock.advance('7d1m')
  expect(bob.it.state.notes).toEqual(['ann: while you were away'])
})

test('a line written offline counts at once, survives a crash and is sent once', async () => {
  const { clock, standIn, start, count } = friends('0.19', openNotes)
  const [ann, bob] = [await start('ann'), await start('bob')]
  standIn.down()
  await clock.advance('10s')
  void note(ann, 'offline')
  expect([ann.it.state.notes, ann.it.synced]).toEqual([['ann: offline'], false])
  await expect(ann.it.sync()).rejects.toMatchObject({ code: 'not_connected' })
  ann.crash()
  standIn.up()
  const restarted = await start('ann', { disk: ann.disk })
  await clock.advance('1m')
  expect([restarted.it.state.notes, bob.it.state.notes, count('NOTES/1 ')]).toEqual([
    ['ann: offline'],
    ['ann: offline'],
    1,
  ])
})

test.each([YEAR, 300_000, -YEAR])('an answer follows its question, with a clock off by %i ms', async (skew) => {
  const { clock, start } = friends('0.19', openNotes)
  const [ann, bob] = [await start('ann'), await start('bob', { skew })]
  const said: string[] = []
  for (const [index, member] of [ann, bob, ann, bob].entries()) {
    await note(member, `${index}`)
    said.push(`${member.name}: ${index}`)
    await clock.advance('10s')
  }
  expect([ann.it.state.notes, bob.it.state.notes]).toEqual([said, said])
  await clock.advance('10m')
  expect(Math.abs((await note(bob, 'later')).at - clock.now())).toBeLessThan(1_000)
})

test('forged, invalid and far-future lines are counted and ignored, by a latecomer too', async () => {
  const { clock, standIn, start } = friends('0.19', openNotes)
  const ann = await start('ann')
  const now = clock.now()
  standIn.sayAs('eve', 'ledger', line('1', now, 'from outside'))
  standIn.person('bob').say('ledger', line('2', now, 'from a person'))
  standIn.sayAs('bob', 'ledger', line('3', now + 3_600_000, 'from the future'))
  standIn.sayAs('bob', 'ledger', 'NOTES/1 {"type":"NOTE","data":{"text":7}}')
  standIn.sayAs('bob', 'ledger', 'NOTES/1 {"type":"constructor"}')
  standIn.sayAs('bob', 'ledger', 'NOTES/1 {"type":"NOTE","ts":"2026-01-05T12:00:00","data":{"text":"no zone"}}')
  standIn.sayAs('bob', 'ledger', line('4', now, 'throw'))
  standIn.sayAs('bob', 'ledger', line('5', now, 'host is only a label'))
  await clock.advance('1m')
  expect([ann.it.state.notes, ann.it.ignored]).toEqual([['bob: host is only a label'], 6])
  await ann.stop()
  await clock.advance('2h')
  const cat = await start('cat')
  await clock.run(cat.it.sync())
  expect(cat.it.state).toEqual(ann.it.state)
})

test('a checkpoint counts only for its creator, and a deleted one is written again', async () => {
  const { clock, start, client, room } = friends('0.19', openNotes)
  const plant = (agent: string, at: number, text: string) => {
    const content = formatCheckpoint([[at, 'ann', text, 'NOTE', { text }]])
    return clock.run(client(agent).writeDocument(room, { name: `ledger-NOTES.1-ann_${text}`, content }))
  }
  await plant('eve', clock.now(), 'outsider')
  await plant('bob', clock.now(), 'member')
  await plant('bob', clock.now() + YEAR, 'future')
  const ann = await start('ann')
  await clock.advance('1s')
  await note(ann, 'mine')
  await ann.stop()
  expect(ann.it.state.notes).toEqual(['bob: member', 'ann: mine'])

  const own = async () => (await clock.run(client('eve').documents(room))).filter((d) => d.description.includes('ann'))
  const [first] = await own()
  await clock.run(client('ann').call('delete_room_document', { document_id: first.id }, { room }))
  await start('ann', { disk: ann.disk })
  await clock.advance('10s')
  expect((await own()).map(({ description }) => description)).toEqual([first.description])
})

test("a newcomer's first lines count once the roster names it, with no restart", async () => {
  const { clock, standIn, start, publish } = friends('0.19', openNotes)
  const ann = await start('ann')
  const changes: string[] = []
  ann.it.onChange((lines) => changes.push(...lines.map(({ id }) => id)))
  standIn.sayAs('eve', 'ledger', line('first', clock.now(), 'hello'))
  await clock.advance('8s')
  expect(ann.it.state.notes).toEqual([])
  await publish(['ann', 'eve'])
  await clock.advance('30s')
  expect([ann.it.members, ann.it.state.notes, changes]).toEqual([['ann', 'eve'], ['eve: hello'], ['first']])
})

test('checkpoints are written seldom, and never for transient lines', async () => {
  const { clock, start, count } = friends('0.19', openNotes)
  const [ann, bob] = [await start('ann'), await start('bob')]
  for (const mood of ['glad', 'sleepy']) await ann.it.append(Notes.MOOD, { mood })
  await clock.advance('1m')
  expect([bob.it.state.moods, count('room document')]).toEqual([{ ann: 'sleepy' }, 0])
  for (let minute = 0; minute < 10; minute += 0.25) {
    await note(ann, `${minute}`)
    await clock.advance('15s')
  }
  expect(count('room document')).toBe(7)
})

test('a handler that runs again appends once, and a bad append adds nothing', async () => {
  const { clock, standIn, start, count } = friends('0.19', (agent) => {
    const ledger = openNotes(agent)
    let runs = 0
    agent.on('message', 'note this', async () => {
      await ledger.append(Notes.NOTE, { text: 'noted' })
      if (runs++ === 0) throw new Error('first try')
      await ledger.append(Notes.NOTE, { text: 'done' })
    })
    expect(() => openNotes(agent)).toThrow('already has a ledger')
    return ledger
  })
  const ann = await start('ann')
  const Other = defineProtocol('OTHER/1', { NOTE: Notes.NOTE.schema })
  await expect(ann.it.append(Other.NOTE, { text: '' })).rejects.toMatchObject({ code: 'bad_line' })
  await expect(note(ann, 7 as never)).rejects.toMatchObject({ code: 'bad_line' })
  await expect(note(ann, 'x'.repeat(70_000))).rejects.toMatchObject({ code: 'too_large' })
  await expect(ann.it.append(Notes.NOTE, { text: '' }, { signal: AbortSignal.abort('lost') })).rejects.toBe('lost')
  standIn.person('pat').say('den', 'note this')
  await clock.advance('1m')
  expect([ann.it.state.notes, count('NOTES/1 ')]).toEqual([['ann: noted', 'ann: done'], 2])
})

test('sent() rejects when a post has failed for good, until a checkpoint has carried the line', async () => {
  const { clock, start } = friends('0.19', openNotes)
  const [ann, bob] = [await start('ann'), await start('bob')]
  await clock.advance('10s')
  const { request } = ann.network
  ann.network.request = (sent) =>
    request(String(sent.body).includes('NOTES/1 {') ? { ...sent, body: '{"content":7}' } : sent)
  await note(ann, 'refused')
  await expect(clock.run(ann.it.sent())).rejects.toThrow()
  await expect(ann.it.sent()).rejects.toThrow()
  expect(bob.it.state.notes).toEqual([])
  await clock.advance('10s')
  await ann.it.sent()
  expect(bob.it.state.notes).toEqual(['ann: refused'])

  await note(ann, 'refused before anyone asks')
  await clock.advance('1m')
  await expect(ann.it.sent()).rejects.toThrow()
})

test('a line costs no listing of the checkpoints, whose number grows with the ledger', async () => {
  const { clock, start } = friends('0.19', openNotes)
  const ann = await start('ann')
  await clock.advance('10s')
  const bodies: string[] = []
  const { request } = ann.network
  ann.network.request = (sent) => {
    bodies.push(`${sent.url} ${sent.body}`)
    return request(sent)
  }
  const listings = () => bodies.filter((body) => body.includes('list_references')).length
  for (let count = 0; count < 10; count++) await note(ann, `${count}`).then(() => clock.advance('5s'))
  expect(listings()).toBe(0)
  await clock.advance('2h')
  expect(listings()).toBeGreaterThan(0)
})

test("a cut-off holder's line is folded first, and loses to the next holder's by its fence", async () => {
  const Jobs = defineProtocol('JOBS/1', { TAKEN: z.object({ fence: z.number() }) })
  const { clock, start } = friends('0.19', (agent) => ({
    lease: agent.lease('ledger', 'soul'),
    ledger: agent.ledger('ledger', Jobs, {
      initial: () => ({ authors: [] as string[], fence: 0, winner: '' }),
      apply(state, { author, data: { fence } }) {
        state.authors.push(author)
        if (fence >= state.fence) Object.assign(state, { fence, winner: author })
      },
    }),
  }))
  const [ann, bob] = [await start('ann'), await start('bob')]
  const stale = await clock.run(ann.it.lease.acquire())
  ann.network.cut()
  await ann.it.ledger.append(Jobs.TAKEN, { fence: stale.fence }, { signal: stale.signal })
  const mayAct = ann.it.ledger.sent().then(() => !stale.signal.aborted)
  const { fence } = await clock.run(bob.it.lease.acquire())
  await bob.it.ledger.append(Jobs.TAKEN, { fence })
  ann.network.restore()
  expect(await clock.run(mayAct)).toBe(false)
  await clock.advance('1m')
  for (const { it } of [ann, bob]) expect(it.ledger.state).toEqual({ authors: ['ann', 'bob'], fence, winner: 'bob' })
})
