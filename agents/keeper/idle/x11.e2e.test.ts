import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, it, onTestFinished } from 'vitest'
import { systemClock } from '../../../framework/base/clock.ts'
import { Presence } from '../presence.ts'
import { systemIdle } from './system.ts'

it.runIf(process.platform === 'linux')(
  'follows real input on an X server, and notices when the server is gone',
  async () => {
    const server = spawn('Xvfb', ['-displayfd', '1', '-noreset', '-nolisten', 'tcp'], {
      stdio: ['ignore', 'pipe', 'ignore'],
    })
    onTestFinished(() => void server.kill())
    await once(server, 'spawn')
    const [display] = await once(server.stdout, 'data')
    const env = { PATH: process.env.PATH, DISPLAY: `:${String(display).trim()}` }
    const presence = new Presence(
      systemClock,
      systemIdle('linux', env),
      { idleAfter: 3_000, arriveAfter: 1_000 },
      () => {},
    )
    onTestFinished(() => presence.stop())
    const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 200 })
    presence.set('auto')

    await eventually(() => {
      execFileSync('xdotool', ['key', 'shift'], { env })
      return presence.settled
    }).toBe(true)
    await eventually(() => presence.present).toBe(false)
    expect(presence.error).toBeNull()

    server.kill()
    await eventually(() => presence.error).toMatch(/xprintidle failed/)
    expect(presence.present).toBe(false)
  },
)
