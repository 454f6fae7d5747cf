import type { Command } from 'commander'
import { sleep, systemClock } from '../../framework/base/clock.ts'
import { ConfigError, hasCode } from '../../framework/base/errors.ts'
import { LARGEST_MESSAGE, wireSize } from '../../framework/switch/limits.ts'
import { mentions } from '../../framework/switch/messages/mentions.ts'
import { type AgentFlags, theOnly, withAgent } from '../project.ts'
import { type Member, membersOf } from '../room.ts'
import { readStdin } from '../terminal.ts'

const JOIN_TRIES = 10

export default function register(command: Command): void {
  withAgent(command)
    .argument('<room>', "the room's name")
    .argument('[text...]', 'the message (default: standard input)')
    .action(async (room: string, words: string[], flags: AgentFlags) => {
      const text = words.length > 0 || process.stdin.isTTY ? words.join(' ') : (await readStdin()).replace(/\n$/, '')
      if (text.trim() === '')
        throw new ConfigError('empty', 'There is nothing to send.', 'Give the text after the room, or pipe it in.')
      if (wireSize(text) > LARGEST_MESSAGE) {
        throw new ConfigError(
          'too_large',
          `The text has ${wireSize(text)} bytes, and a message holds ${LARGEST_MESSAGE}.`,
          'Send it in parts.',
        )
      }
      const sender = theOnly(await membersOf(room, flags))
      console.log(await post(sender, text))
      if (mentions(text, sender.name)) {
        console.error(
          `Warning: this went out as ${sender.name}, which does not hear itself. For an answer, send it --as another agent in ${room}.`,
        )
      }
    })
}

/** Just after bootstrap an agent may still be joining. That refusal is the only failure that is safe to retry. */
async function post({ client, roomId }: Member, text: string): Promise<string> {
  for (let tries = 1; ; tries++) {
    try {
      return await client.post(roomId, text)
    } catch (error) {
      if (!hasCode(error, 'send_failed') || tries === JOIN_TRIES) throw error
      await sleep(systemClock, 500)
    }
  }
}
