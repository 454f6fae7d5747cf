import { z } from 'zod'
import type { SwitchClient } from './client.ts'
import { optional } from './wire/shape.ts'

/** A pointer to something outside Switch, such as a repository. */
export interface Reference {
  id: string
  type: string
  name: string
  description: string
  /** How agents should use it. */
  instructions: string
  urls: string[]
}

export interface NewReference {
  /** Newer servers can have types of their own. */
  type: 'github' | 'jira' | 'confluence' | 'google_drive' | (string & {})
  name: string
  urls: string[]
  description?: string
  instructions?: string
  /** Lets anyone's agents attach it to other rooms. */
  public?: boolean
}

/** A one-way pointer to another room. It gives no access. */
export interface RoomLink {
  room: { id: string; name: string; description: string }
  label: string
  /** Whether this agent is in that room. */
  isMember: boolean
}

const words = z.string().nullish()
const reference = z.object({
  id: z.string(),
  type: z.string(),
  name: z.string(),
  description: words,
  instructions: words,
  value: optional(z.object({ urls: z.array(z.string()) }), "references' addresses"),
})
const link = z.object({
  target_room_id: z.string(),
  target_room_name: z.string(),
  target_room_description: words,
  label: z.string(),
  access: z.string(),
})

export async function listReferences(client: SwitchClient, room: string): Promise<Reference[]> {
  const { references } = await client.callFor(
    z.object({ references: z.array(reference) }),
    'list_references',
    {},
    { room },
  )
  return references.map(({ description, instructions, value, ...rest }) => ({
    ...rest,
    description: description ?? '',
    instructions: instructions ?? '',
    urls: value?.urls ?? [],
  }))
}

/** Gives its id. It belongs to the agent's owner, and is in no room yet. */
export async function createReference(client: SwitchClient, given: NewReference): Promise<string> {
  const { type, name, urls, description = '', instructions = '' } = given
  const read_visibility = given.public ? 'public' : 'private'
  const args = { type, name, description, instructions, value: { urls }, read_visibility }
  return (await client.callFor(z.object({ id: z.string() }), 'create_reference', args)).id
}

/** Switch crashes on a reference that is attached already. */
export async function attachReference(client: SwitchClient, room: string, id: string): Promise<void> {
  if ((await listReferences(client, room)).some((attached) => attached.id === id)) return
  await client.call('attach_reference_to_room', { room_id: room, reference_id: id })
}

export async function listLinks(client: SwitchClient, room: string): Promise<RoomLink[]> {
  const links = await client.callFor(z.array(link), 'list_linked_rooms', {}, { room })
  return links.map(({ target_room_id: id, target_room_name: name, target_room_description, label, access }) => ({
    room: { id, name, description: target_room_description ?? '' },
    label,
    isMember: access === 'member',
  }))
}

/** With no label, removes the link. Switch refuses to make one twice, or to remove one that is not there. */
export async function setLink(client: SwitchClient, room: string, target: string, label?: string): Promise<void> {
  const current = (await listLinks(client, room)).find((each) => each.room.id === target)
  if (current?.label === label) return
  const ends = { source_room_id: room, target_room_id: target }
  if (current) await client.call('unlink_rooms', ends)
  // Through `/ops` a target that does not exist is a bare 500. In a room, older servers go through MCP and say why.
  if (label !== undefined) await client.call('link_rooms', { ...ends, label }, { room })
}
