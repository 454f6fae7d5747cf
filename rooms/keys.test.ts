import { describe, expect, test } from 'vitest'
import { deleteAgent, revokeKey, rotateKey } from './keys.ts'
import { bench, RELEASES } from './test-support/bench.ts'

describe.each(RELEASES)('on the %s stand-in', (release) => {
  test.each([false, true])('rotating, retiring and deleting (gateway login: %s)', async (hasLogin) => {
    const b = bench(release)
    const env = { ...b.token, ...(hasLogin && b.login) }
    const roomsOf = (agent) => b.clock.run(b.client(agent).rooms())
    await b.run(env)
    const before = (await b.credentials()).agents

    await b.changeKey(rotateKey, 'north', env)
    await expect(roomsOf(before.north)).rejects.toMatchObject({ code: 'unauthorized' })
    expect(await roomsOf((await b.credentials()).agents.north)).toHaveLength(2)
    expect((await b.run(env)).steps).toEqual([])

    await b.changeKey(revokeKey, 'east', env)
    await expect(roomsOf(before.east)).rejects.toMatchObject({ code: 'unauthorized' })
    expect(Object.keys((await b.credentials()).agents)).toEqual(['north'])

    await b.changeKey(deleteAgent, 'north', env)
    expect((await b.rooms())[0].agents).toEqual(['east'])
  })
})

test("a token cannot replace the key of another account's agent, but a gateway that rotates keys can, with no token", async () => {
  const b = bench('unreleased')
  await b.run({ SWITCH_REGISTRATION_TOKEN: b.standIn.personalToken() })
  const before = (await b.credentials()).agents.north
  await expect(b.changeKey(rotateKey, 'north', b.token)).rejects.toThrow(
    /belongs to another account.*that agent's owner/,
  )
  expect((await b.credentials()).agents.north).toEqual(before)
  await b.changeKey(rotateKey, 'north', b.login)
  await expect(b.clock.run(b.client(before).rooms())).rejects.toMatchObject({ code: 'unauthorized' })
  expect(await b.clock.run(b.client((await b.credentials()).agents.north).rooms())).toHaveLength(2)
})

test('an older gateway cannot, and the token is asked for', async () => {
  const b = bench('0.19')
  await b.run(b.token)
  await expect(b.changeKey(rotateKey, 'north', b.login)).rejects.toMatchObject({ code: 'no_token' })
  expect((await b.site()).home.begun().agents.size).toBe(0)
})
