import { describe, expect, test } from 'vitest'
import { settingsOf } from '../cli/runnable.ts'
import { packInvitation, unpackInvitation } from './invitation.ts'
import { joinedTexts } from './join.ts'
import { portableEntry } from './manifest/parse.ts'
import { loadProject, readFolder } from './project.ts'
import { folderWith } from './test-support/site.ts'

const entry = { plugin: 'keeper', config: { host: 'east' } }
const invitation = { server: 'http://shared.test', name: 'east', id: '1', apiKey: 'key', rooms: { den: 'r1' }, entry }

describe('an invitation', () => {
  const packed = packInvitation(invitation)

  test.each([packed, `"${packed}"\r\n`, `Here: \`${packed}\``, packed.replace(/.{40}/g, '$&\n> ')])(
    'survives copying (%#)',
    (text) => {
      expect(unpackInvitation(text)).toEqual(invitation)
    },
  )

  test.each([
    [packed.slice(0, -5), 'cut short'],
    ['hello', 'not an invitation'],
    [packed.replace('-1.', '-2.'), 'newer'],
    [packInvitation({ ...invitation, name: '../up' }), 'damaged'],
  ])('a bad one is explained (%#)', (text, cause) => {
    expect(() => unpackInvitation(text)).toThrow(cause)
  })
})

describe('joining', () => {
  const clone =
    'version: 1\nserver: http://127.0.0.1:8000\nagents:\n  east: { plugin: keeper, config: { host: east } }\n'
  const join = async (files, given = invitation) => {
    const folder = readFolder(folderWith(files), {})
    const texts = joinedTexts(folder, given, { area: 'Alfama' }, files['switch.local.yaml'])
    return { texts, project: await loadProject({ ...folder, texts }) }
  }

  test.each([
    ['an empty folder', {}],
    ['a clone', { 'switch.rooms.yaml': clone }],
    ['another project', { 'switch.rooms.yaml': 'version: 1\nagents: { other: {} }' }],
    ['a local file with blanks', { 'switch.rooms.yaml': clone, 'switch.local.yaml': 'agents:\n  east:\n' }],
  ])('in %s', async (_, files) => {
    const { project, texts } = await join(files)
    expect(project.server).toBe('http://shared.test')
    expect(project.manifest.agents.east.plugins).toEqual([
      { plugin: 'keeper', config: { host: 'east', area: 'Alfama' } },
    ])
    expect(texts[0].text).toBe(files['switch.rooms.yaml'] ?? texts[0].text)
    expect(texts[0].text).not.toContain('Alfama')
  })

  test("an agent keeps its display name, its icon and the manifest's messageLength", async () => {
    const text =
      'version: 1\nmessageLength: 4000\nagents:\n  east: { displayName: Éast 🦀, icon: "https://example.com/e.png" }'
    const sent = packInvitation({ ...invitation, entry: portableEntry([{ file: 'm.yaml', text }], 'east') })
    const { project } = await join({}, unpackInvitation(sent))
    expect(project.manifest.agents.east).toMatchObject({ displayName: 'Éast 🦀', icon: 'https://example.com/e.png' })
    expect(await settingsOf(project, 'east')).toMatchObject({ messageLength: 4_000 })
  })

  test('earlier settings and comments stay', async () => {
    const local = '# Mine\nagents:\n  east:\n    config:\n      port: 5 # Busy otherwise\n      area: Old\n'
    const { texts } = await join({ 'switch.rooms.yaml': clone, 'switch.local.yaml': local })
    expect(texts[1].text).toBe(`${local.replace('Old', 'Alfama')}server: http://shared.test\n`)
  })

  test('a keeper among several plugins gets the settings', async () => {
    const { project } = await join({}, { ...invitation, entry: { plugins: ['echo', 'keeper'] } })
    expect(project.manifest.agents.east.plugins).toEqual([
      { plugin: 'echo', config: {} },
      { plugin: 'keeper', config: { area: 'Alfama' } },
    ])
  })
})
