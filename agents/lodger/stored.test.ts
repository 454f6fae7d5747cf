import { cpSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { JobTable } from '../../framework/store/job-table.ts'
import { StoredValues } from '../../framework/store/store.ts'
import { acting, hang, household } from './test-support/household.ts'

const STORED = new URL('./test-support/stored-0.1/', import.meta.url)
/** Release 0.1 named a handler by its position. */
const MENTION_HANDLER = 'lodger#4'

test('what release 0.1 stored is found whole', async () => {
  const { world, lodger, brain, ask, skip, posts, folder } = await household({ now: '2026-01-06T12:30:00Z' })
  await lodger.stop()
  cpSync(new URL('folder', STORED), folder, { recursive: true })
  // The stand-in gives rooms and people new ids in each world.
  const text = readFileSync(new URL('store.json', STORED), 'utf8')
  const study = world.switch.messages('study')[0].room.id
  const renamed = text.replace(/@switch-slack-[\w-]+-(\w+):localhost/g, (_, name) => world.person(name).id)
  const { entries } = JSON.parse(renamed.replaceAll(JSON.parse(text).study, study))
  const { members } = new StoredValues(lodger.database, 'store:lodger').get(`seal ${study}`)
  new StoredValues(lodger.database, 'store:lodger').clear()
  for (const [scope, key, value] of entries) {
    if (key.startsWith('receipt ')) continue
    // The file is in today's format already, which has a table for jobs.
    if (scope === 'jobs') new JobTable(lodger.database).save(value, value.due)
    else new StoredValues(lodger.database, scope).set(key, key.startsWith('seal ') ? { ...value, members } : value)
  }
  await lodger.restart()

  expect(await ask('status')).toMatch(/model: sonnet.*is private.*Scheduled here: 2.*\$0.50.*scout \(retired\)/s)
  expect(await ask('people')).toContain(`guest: \`${world.person('bob').id}\``)
  expect(await ask('hello')).toBe('Noted.')
  await ask('reset')
  await ask('hello')
  expect(brain.turns[0].resume).toBe('session-3')
  expect(brain.turns[1].instructions).toContain('The boat is called Petrel.')
  expect(brain.turns[1].prompt).toMatch(/Mum lives in Bergen.*Check the tide/s)
  await skip('32m')
  expect(posts('study').at(-1)).toBe('Reminder: Call Mum')
})

test.each([
  ['its turn', false],
  ['its whole reply', true],
])('an event that release 0.1 left with %s done is not done twice', async (_done, hasReply) => {
  const { world, lodger, brain, ada, ask, posts } = await household()
  brain.answer = () => acting({ do: 'remind', in: '1h', text: 'tea' })
  await ask('remind me')
  const said = `Sure.${brain.answer()}`
  brain.answer = hang
  const { id } = await ada.say('@lodger remind me')
  lodger.crash()

  // Its records, with the reminder above as the job that this event added.
  const store = new StoredValues(lodger.database, 'store:lodger')
  const at = world.clock.now()
  store.set(`receipt ${id} turn`, { at, value: said })
  if (hasReply) store.set(`receipt ${id}`, { at, value: { text: 'Sure. As stored.', files: [], isPrivate: true } })
  const added = { id: 'job', when: { at }, due: at + 3_600_000, data: { number: 1, kind: 'remind', text: 'tea' } }
  new StoredValues(lodger.database, `steps:${id}`).set(`${id} ${MENTION_HANDLER} once 0`, { value: added })
  const before = posts('study').length
  await lodger.restart()
  await world.advance('5s')

  expect(posts('study').slice(before)).toEqual([
    expect.stringMatching(hasReply ? /^Sure. As stored.$/ : /^Sure.\s+Scheduled reminder 1/),
  ])
  expect(brain.turns).toHaveLength(2)
  expect(await ask('reminders')).toBe('- reminder 1, Monday 2026-01-05 13:00: tea')
})
