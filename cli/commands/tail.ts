import type { Command } from 'commander'
import { sleep, systemClock } from '../../framework/base/clock.ts'
import { SwitchError } from '../../framework/switch/wire/refusals.ts'
import { KeyDoor } from '../../rooms/bootstrap/key-door.ts'
import { Follower, type Line, roomReader } from '../../rooms/watch.ts'
import { type AgentFlags, withAgent } from '../project.ts'
import { membersOf } from '../room.ts'
import { stopSignal } from '../stop.ts'
import { printable, wholeNumber } from '../terminal.ts'

interface Flags extends AgentFlags {
  lines: number
  follow: boolean
  json?: boolean
}

const POLL_MS = 1_000

export default function register(command: Command): void {
  withAgent(command)
    .argument('<room>', "the room's name")
    .option('-n, --lines <count>', 'how many earlier messages to print', wholeNumber, 20)
    .option('--no-follow', 'print those and stop')
    .option('--json', 'one JSON object a line, which replay can read')
    .action(tail)
}

async function tail(room: string, flags: Flags): Promise<void> {
  const members = await membersOf(room, flags)
  const { live } = await new KeyDoor(members[0].client).room(members[0].roomId)
  const { name, client, roomId } = members.find((member) => !live.includes(member.name)) ?? members[0]
  const { read, sharesSession } = await roomReader(client, roomId)
  if (sharesSession && live.includes(name)) {
    console.error(
      `This old Switch makes tail share a session with ${name}, which is running. It loses no event, but must rejoin after each look.`,
    )
  }
  const follower = new Follower(read)
  const show = async (): Promise<void> => {
    const { lines, gap } = await follower.next(flags.lines)
    if (gap) console.error('Some messages came too fast to be shown.')
    for (const line of lines) console.log(flags.json ? JSON.stringify({ room, ...line }) : readable(line))
  }
  await show()
  if (!flags.follow) return
  const stopping = stopSignal()
  let isOffline = false
  while (!stopping.aborted && process.stdout.writable) {
    try {
      await sleep(systemClock, POLL_MS, stopping)
      await show()
      isOffline = false
    } catch (error) {
      if (stopping.aborted) return
      if (!(error instanceof SwitchError && error.transient)) throw error
      if (!isOffline) console.error(`${error.reason} Still trying.`)
      isOffline = true
    }
  }
}

function readable({ timestamp, sender, thread, text }: Line): string {
  const time = new Date(timestamp).toTimeString().slice(0, 8)
  // Indenting keeps a message's second line from passing for someone else's.
  return printable(`${time} ${thread ? '↳ ' : ''}${sender.name}: ${text}`).replaceAll('\n', '\n    ')
}
