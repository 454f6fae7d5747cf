import type { Command } from 'commander'
import { ConfigError } from '../../framework/base/errors.ts'
import { writePrivately } from '../../rooms/home.ts'
import { isLoopback, packInvitation } from '../../rooms/invitation.ts'
import { forgetKey } from '../../rooms/keys.ts'
import { portableEntry } from '../../rooms/manifest/parse.ts'
import { Server } from '../../rooms/manifest/schema.ts'
import { isPath } from '../plugins.ts'
import { localAgents, type ManifestFlags, openProject, theOnly, withManifest } from '../project.ts'

interface Flags extends ManifestFlags {
  server?: string
  out?: string
  forget?: boolean
}

export default function register(command: Command): void {
  withManifest(command)
    .argument('<agent>', 'the agent that another machine will run')
    .option('--server <url>', "this server's address as the other machine reaches it")
    .option('-o, --out <file>', 'where to write the invitation, or - for standard output (default: <agent>.invitation)')
    .option('--forget', "remove the agent's key from this machine")
    .action(invite)
}

async function invite(name: string, flags: Flags): Promise<void> {
  const project = await openProject(flags)
  const agent = theOnly(localAgents({ ...project, secrets: {} }, name))
  const { data: server } = Server.safeParse(flags.server ?? project.server)
  if (!server) throw new ConfigError('bad_server', '--server is not an address.', 'Write it as http://host:8000.')
  // switch.local.yaml is personal, so it counts only for an agent that is declared nowhere else.
  // The description stays behind: a bootstrap there would undo later edits of it.
  const { description, ...entry } =
    portableEntry(project.texts.slice(0, 1), name) ?? portableEntry(project.texts, name) ?? {}
  const rooms = Object.entries(agent.rooms).filter(([room]) => project.manifest.rooms[room]?.agents.includes(name))
  const text = packInvitation({
    server,
    name,
    id: agent.id ?? '',
    apiKey: agent.key,
    rooms: Object.fromEntries(rooms),
    entry,
  })
  const out = flags.out ?? `${name}.invitation`
  if (out === '-') console.log(text)
  else writePrivately(out, `${text}\n`)
  if (flags.forget) forgetKey(project, name)

  // Standard output carries nothing but the invitation.
  const say = console.error
  say(`${out === '-' ? 'This' : out} holds the key of ${name}: send it privately, then delete it.`)
  say(`On the other machine, in an empty folder: switch-agents join${out === '-' ? '' : ` ${name}.invitation`}`)
  if (!flags.forget) say(`The key stays here too, for bootstrap. Run ${name} on one machine only.`)
  if (isLoopback(server)) {
    say(
      `Warning: ${server} is a loopback address, which no other machine can reach. Give the shared one with --server.`,
    )
  }
  for (const plugin of agent.plugins.filter(isPath))
    say(`Warning: the plugin ${plugin} is a file. Send a copy of it too.`)
}
