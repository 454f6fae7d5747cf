import { type Command, Option } from 'commander'
import type { RecordedEvent, Records } from '../../framework/agent/records.ts'
import { ConfigError } from '../../framework/base/errors.ts'
import type { Project } from '../../rooms/project.ts'
import { readText } from '../../rooms/text.ts'
import { locate } from '../plugins.ts'
import { type AgentFlags, localAgents, openSite, theOnly, withAgent } from '../project.ts'
import { withRecords } from '../records.ts'
import { preparePluginEnvironment, settingsOf } from '../runnable.ts'
import { exitWhenFlushed } from '../stop.ts'
import { count, printable, table, wholeNumber } from '../terminal.ts'

interface Flags extends AgentFlags {
  all?: boolean
  discard?: boolean
  json?: boolean
  dryRun?: boolean
  plugin?: string
  events?: string
}

const RECENT = 50
const MAX_RECORDING_BYTES = 50_000_000

export default function register(command: Command): void {
  const rehearsing = (flags: string, description: string): Option =>
    new Option(flags, description).implies({ dryRun: true }).conflicts(['discard', 'json'])
  withAgent(command)
    .argument('[numbers...]', 'held events to run again, by their numbers in the list')
    .option('--all', 'every held event')
    .option('--discard', 'give them up instead')
    .option('--json', 'list them as one JSON object')
    .addOption(
      rehearsing('--dry-run', `play them (default: the last ${RECENT} events) on the stand-in, and show the posts`),
    )
    .addOption(rehearsing('--plugin <plugin>', "a dry run with this plugin in place of the agent's own"))
    .addOption(rehearsing('--events <file>', 'a dry run of the messages that "tail --json" printed'))
    .action(async (words: string[], flags: Flags) => {
      if (!words.every((word) => /^\d+$/.test(word))) {
        throw new ConfigError(
          'bad_number',
          'Held events are chosen by number.',
          'Run "switch-agents replay" to list them, or name a plugin with --plugin.',
        )
      }
      const numbers = words.map(wholeNumber)
      const project = await openSite(flags)
      const name = flags.events && flags.as ? flags.as : theOnly(localAgents(project, flags.as)).name
      if (flags.dryRun) await dryRun(project, name, numbers, flags)
      else if (numbers.length > 0 || flags.all || flags.discard) await change(project, name, numbers, flags)
      else list(name, (await withRecords(project.home, name, (records) => records.held())) ?? [], flags)
    })
}

function list(name: string, held: RecordedEvent[], { json }: Flags): void {
  if (json) {
    const events = held.map(({ seq, id, room, at, status, note, event }) => ({
      number: seq,
      id,
      room,
      at,
      status,
      note,
      ...contentOf(event),
    }))
    console.log(JSON.stringify({ version: 1, agent: name, held: events }))
  } else if (held.length === 0) console.log(`${name} holds no events.`)
  else {
    const brief = (text = '-'): string => printable(text.replace(/\s+/g, ' ').slice(0, 60))
    const rows = held.map(({ seq, room, at, status, note, event }) => {
      const { sender, text } = contentOf(event)
      return [String(seq), new Date(at).toISOString().slice(0, 19), status, ...[room, sender, text, note].map(brief)]
    })
    console.log(table([['NUMBER', 'TIME (UTC)', 'STATUS', 'ROOM', 'FROM', 'TEXT', 'WHY'], ...rows]))
    console.log('Run them again with their numbers or --all.')
  }
}

function contentOf(event: RecordedEvent['event']): { sender?: string; text: string } {
  if (event.kind === 'message') return { sender: event.message.sender.name, text: event.message.text }
  return { sender: 'sender' in event ? event.sender.name : undefined, text: `(${event.kind})` }
}

function choose(events: RecordedEvent[], numbers: number[]): RecordedEvent[] {
  const missing = numbers.find((number) => !events.some(({ seq }) => seq === number))
  if (missing === undefined) return numbers.length === 0 ? events : events.filter(({ seq }) => numbers.includes(seq))
  throw new ConfigError(
    'unknown_event',
    `No held event has the number ${missing}.`,
    'Run "switch-agents replay" to list them.',
  )
}

async function change({ home }: Project, name: string, numbers: number[], { all, discard }: Flags): Promise<void> {
  if (numbers.length === 0 && !all)
    throw new ConfigError('which_events', 'No event was chosen.', 'Give their numbers, or --all.')
  const apply = (records: Records): number => {
    const ids = choose(records.held(), numbers).map(({ id }) => id)
    return discard ? records.discard(ids) : records.requeue(ids)
  }
  const events = count((await withRecords(home, name, apply)) ?? choose([], numbers).length, 'event')
  console.log(
    discard
      ? `Discarded ${events}.`
      : `Queued ${events}, for now if ${name} is running and otherwise for its next start.`,
  )
}

async function dryRun(project: Project, name: string, numbers: number[], flags: Flags): Promise<void> {
  const { parseRecording, rehearse } = await import('../rehearsal.ts')
  const stored = await withRecords(project.home, name, async (records) => ({
    rooms: (await records.status()).rooms.map((room) => room.name),
    events: numbers.length > 0 || flags.all ? records.held() : records.recent({ limit: RECENT }),
  }))
  const recording =
    flags.events === undefined
      ? choose(stored?.events ?? [], numbers).flatMap(({ room, event }) =>
          event.kind === 'message' ? [{ ...event.message, room }] : [],
        )
      : parseRecording(readText(flags.events, MAX_RECORDING_BYTES) ?? '', flags.events)
  if (recording.length === 0) {
    const reason =
      flags.events === undefined ? `${name} has no such messages on record.` : `${flags.events} is missing or empty.`
    throw new ConfigError(
      'no_recording',
      reason,
      'Save some with "switch-agents tail <room> --json", and name that file with --events.',
    )
  }
  preparePluginEnvironment(project)
  const settings = await settingsOf(
    project,
    name,
    flags.plugin === undefined ? undefined : locate(flags.plugin, '.', project.dir),
  )
  if (settings.plugins.length === 0) {
    throw new ConfigError('no_plugin', `The manifest names no plugin for ${name}.`, 'Name one with --plugin.')
  }
  console.log(
    `A dry run of ${count(recording.length, 'message')} on the stand-in, from empty state. Nothing is posted.`,
  )
  const errors = await rehearse({ ...settings, name, rooms: stored?.rooms ?? [] }, recording, (line) =>
    console.log(printable(line)),
  )
  exitWhenFlushed(errors > 0 ? 1 : 0)
}
