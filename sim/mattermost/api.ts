import { type Context, Hono } from 'hono'
import { Refusal, refuseLonger } from './rules.ts'
import { newId, type Team, type User } from './team.ts'

type Api = { Variables: { caller: User } }

const botOf = ({ id, username }: User): object => ({ user_id: id, username, delete_at: 0 })

function pageOf<T>({ req }: Context, all: T[]): T[] {
  const size = Math.min(Number(req.query('per_page') ?? 60), 200)
  const start = Number(req.query('page') ?? 0) * size
  return all.slice(start, start + size)
}

/** The routes of Mattermost's REST API that Switch's adapter needs to carry messages and files. Others answer 404. */
export function restApi(team: Team): Hono<Api> {
  const api = new Hono<Api>().basePath('/api/v4')
  const asAdmin = (c: Context<Api>): void => {
    if (c.var.caller !== team.admin) throw new Refusal(403, 'api.context.permissions.app_error')
  }
  api.onError((error, c) => {
    const { status, id } =
      error instanceof Refusal ? error : new Refusal(400, 'api.context.invalid_body_param.app_error')
    return c.json({ id, message: error.message, status_code: status }, status)
  })

  api.post('/users/login', async (c) => {
    const { login_id, password } = await c.req.json()
    if (login_id !== team.admin.username || password !== team.adminPassword) {
      throw new Refusal(401, 'api.user.login.invalid_credentials_email_username')
    }
    return c.json(team.admin, 200, { Token: team.issueToken(team.admin) })
  })
  api.use((c, next) => {
    const caller = team.bearerOf(c.req.header('authorization')?.replace(/^Bearer /i, '') ?? '')
    if (!caller) throw new Refusal(401, 'api.context.session_expired.app_error')
    c.set('caller', caller)
    return next()
  })

  api.get('/users/me', (c) => c.json(c.var.caller))
  api.get('/users/username/:name', (c) => c.json(team.userNamed(c.req.param('name'))))
  api.get('/users/:id', (c) => c.json(team.user(c.req.param('id'))))
  api.post('/users/:id/tokens', (c) => {
    asAdmin(c)
    const user = team.user(c.req.param('id'))
    return c.json({ id: newId(), user_id: user.id, token: team.issueToken(user) })
  })
  api.post('/users/:id/typing', async (c) => {
    team.channelFor(c.var.caller, (await c.req.json()).channel_id)
    return c.json({ status: 'OK' })
  })
  api.get('/users/:id/teams/:team/channels', (c) => {
    const user = team.user(c.req.param('id'))
    return c.json(team.channels.filter((channel) => team.members(channel).includes(user)))
  })

  api.get('/bots', (c) => c.json(pageOf(c, team.users.filter(({ is_bot }) => is_bot).map(botOf))))
  api.post('/bots', async (c) => {
    asAdmin(c)
    const { username, description = '' } = await c.req.json()
    refuseLonger(description, 1_024, 'model.bot.is_valid.description.app_error')
    return c.json(botOf(team.addUser(username, { isBot: true })), 201)
  })

  api.get('/teams/name/:name', (c) => {
    if (c.req.param('name') !== team.name) throw new Refusal(404, 'app.team.get_by_name.missing.app_error')
    return c.json({ id: team.id, name: team.name })
  })
  api.post('/teams/:id/members', async (c) => {
    const user = team.user((await c.req.json()).user_id)
    team.admit(user)
    return c.json({ team_id: team.id, user_id: user.id }, 201)
  })

  api.post('/channels', async (c) => c.json(team.addChannel(c.var.caller, await c.req.json()), 201))
  api.get('/channels/:id', (c) => c.json(team.channel(c.req.param('id'))))
  api.get('/channels/:id/members', (c) => {
    const channel = team.channel(c.req.param('id'))
    return c.json(pageOf(c, team.members(channel)).map(({ id }) => ({ channel_id: channel.id, user_id: id })))
  })
  api.post('/channels/:id/members', async (c) => {
    const channel = team.channelFor(c.var.caller, c.req.param('id'))
    const user = team.user((await c.req.json()).user_id)
    team.addMember(channel, user)
    return c.json({ channel_id: channel.id, user_id: user.id }, 201)
  })

  api.post('/posts', async (c) => c.json(team.post(c.var.caller, await c.req.json()), 201))

  api.post('/files', async (c) => {
    const form = await c.req.formData()
    team.channelFor(c.var.caller, String(form.get('channel_id')))
    const files = form.getAll('files').filter((file) => file instanceof File)
    const stored = files.map(async (file) =>
      team.addUpload(file.name, file.type, new Uint8Array(await file.arrayBuffer())),
    )
    return c.json({ file_infos: await Promise.all(stored) }, 201)
  })
  api.get('/files/:id/info', (c) => c.json(team.upload(c.req.param('id')).info))
  api.get('/files/:id', (c) => {
    const { info, data } = team.upload(c.req.param('id'))
    return c.body(data, 200, { 'content-type': info.mime_type })
  })
  return api
}
