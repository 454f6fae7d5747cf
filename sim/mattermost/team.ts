import { randomBytes } from 'node:crypto'
import { EventEmitter } from 'node:events'
import { isUsername, LONGEST_POST, Refusal, refuseLonger } from './rules.ts'

export interface User {
  id: string
  username: string
  is_bot: boolean
}

export interface Channel {
  id: string
  team_id: string
  type: string
  name: string
  display_name: string
  purpose: string
}

export interface Post {
  id: string
  user_id: string
  channel_id: string
  root_id: string
  message: string
  /** Empty unless Mattermost wrote the post itself. */
  type: string
  file_ids: string[]
  create_at: number
}

export interface Upload {
  info: { id: string; name: string; mime_type: string; size: number }
  data: Uint8Array<ArrayBuffer>
}

export type Draft = Pick<Post, 'channel_id'> & Partial<Pick<Post, 'message' | 'root_id' | 'type' | 'file_ids'>>

/** What every member of a channel is sent over their sockets. */
export interface Broadcast {
  event: 'posted' | 'user_added'
  data: object
  channel: Channel
}

export const newId = (): string => randomBytes(13).toString('hex')

function found<T>(value: T | undefined, id: string): T {
  if (value === undefined) throw new Refusal(404, id)
  return value
}

/** One Mattermost team. It has no Town Square, for which Switch would make a room of every agent on its server. */
export class Team extends EventEmitter<{ broadcast: [Broadcast] }> {
  readonly id = newId()
  readonly name = 'switch'
  readonly users: User[] = []
  readonly channels: Channel[] = []
  readonly posts: Post[] = []
  readonly admin = this.addUser('admin')
  readonly adminPassword = newId()
  readonly #inTeam = new Set([this.admin])
  readonly #members = new Map<Channel, Set<User>>()
  readonly #tokens = new Map<string, User>()
  readonly #uploads = new Map<string, Upload>()

  addUser(username: string, { isBot = false } = {}): User {
    if (!isUsername(username)) throw new Refusal(400, 'model.user.is_valid.username.app_error')
    if (this.users.some((user) => user.username === username)) {
      throw new Refusal(400, 'app.user.save.username_exists.app_error')
    }
    const user = { id: newId(), username, is_bot: isBot }
    this.users.push(user)
    return user
  }

  user(id: string): User {
    const user = this.users.find((each) => each.id === id)
    return found(user, 'app.user.missing_account.const')
  }

  userNamed(username: string): User {
    if (!isUsername(username)) throw new Refusal(400, 'api.context.invalid_body_param.app_error')
    const user = this.users.find((each) => each.username === username)
    return found(user, 'app.user.get_by_username.app_error')
  }

  issueToken(user: User): string {
    const token = newId()
    this.#tokens.set(token, user)
    return token
  }

  bearerOf(token: string): User | undefined {
    return this.#tokens.get(token)
  }

  admit(user: User): void {
    this.#inTeam.add(user)
  }

  addChannel(creator: User, { name, display_name, type, purpose = '' }: Omit<Channel, 'id' | 'team_id'>): Channel {
    refuseLonger(display_name, 64, 'model.channel.is_valid.display_name.app_error')
    refuseLonger(purpose, 250, 'model.channel.is_valid.purpose.app_error')
    if (!/^[a-z0-9][a-z0-9_-]{0,63}$/.test(name)) throw new Refusal(400, 'model.channel.is_valid.1_or_more.app_error')
    if (type !== 'O' && type !== 'P') throw new Refusal(400, 'model.channel.is_valid.type.app_error')
    if (this.channels.some((channel) => channel.name === name)) {
      throw new Refusal(400, 'store.sql_channel.save_channel.exists.app_error')
    }
    const channel = { id: newId(), team_id: this.id, type, name, display_name, purpose }
    this.channels.push(channel)
    this.#members.set(channel, new Set([creator]))
    return channel
  }

  channel(id: string): Channel {
    const channel = this.channels.find((each) => each.id === id)
    return found(channel, 'app.channel.get.existing.app_error')
  }

  members(channel: Channel): User[] {
    return [...(this.#members.get(channel) ?? [])]
  }

  addMember(channel: Channel, user: User): void {
    if (this.members(channel).includes(user)) return
    if (!this.#inTeam.has(user)) throw new Refusal(404, 'app.team.get_member.missing.app_error')
    this.#members.get(channel)?.add(user)
    this.emit('broadcast', { event: 'user_added', data: { user_id: user.id, team_id: this.id }, channel })
    const message = `${user.username} joined the channel.`
    this.post(user, { channel_id: channel.id, type: 'system_join_channel', message })
  }

  /** The channel, if the user may write in it. */
  channelFor(user: User, id: string): Channel {
    const channel = this.channels.find((each) => each.id === id)
    if (channel && (user === this.admin || this.members(channel).includes(user))) return channel
    throw new Refusal(403, 'api.context.permissions.app_error')
  }

  post(author: User, { channel_id, message = '', root_id = '', type = '', file_ids = [] }: Draft): Post {
    const channel = this.channelFor(author, channel_id)
    if (root_id) {
      const root = this.posts.find(({ id }) => id === root_id)
      if (!root || root.root_id) throw new Refusal(400, 'api.post.create_post.root_id.app_error')
      if (root.channel_id !== channel_id) throw new Refusal(500, 'api.post.create_post.channel_root_id.app_error')
    }
    refuseLonger(message, LONGEST_POST, 'model.post.is_valid.message_length.app_error')
    refuseLonger(JSON.stringify(file_ids), 300, 'model.post.is_valid.file_ids.app_error')
    const post = {
      id: newId(),
      user_id: author.id,
      channel_id,
      root_id,
      message,
      type,
      file_ids,
      create_at: Date.now(),
    }
    this.posts.push(post)
    const data = {
      post: JSON.stringify(post),
      channel_type: channel.type,
      channel_name: channel.name,
      channel_display_name: channel.display_name,
      sender_name: `@${author.username}`,
      team_id: this.id,
    }
    this.emit('broadcast', { event: 'posted', data, channel })
    return post
  }

  addUpload(name: string, type: string, data: Upload['data']): Upload['info'] {
    const info = { id: newId(), name, mime_type: type, size: data.length }
    this.#uploads.set(info.id, { info, data })
    return info
  }

  upload(id: string): Upload {
    return found(this.#uploads.get(id), 'app.file_info.get.app_error')
  }
}
