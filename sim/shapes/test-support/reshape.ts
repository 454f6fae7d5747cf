/** Where a value stands in an answer. `[]` is every item of a list. */
const pathsIn = (value, path = []) => [
  path,
  ...(value && typeof value === 'object'
    ? Object.entries(value).flatMap(([key, item]) => pathsIn(item, [...path, Array.isArray(value) ? '[]' : key]))
    : []),
]

export const CHANGES = {
  // In a map by name or id, a new key is a new item and not a new field.
  add: (value, field) =>
    value?.constructor === Object && !field.endsWith('agent_statuses')
      ? { ...value, novel: { type: 'x', list: [1] } }
      : value,
  null: () => null,
  remove: () => undefined,
  reshape: (value) => (value?.constructor === Object ? JSON.stringify(value) : { value }),
}

function changed(value, [step, ...rest], change) {
  if (step === undefined) return change(value)
  if (step === '[]') return Array.isArray(value) ? value.map((item) => changed(item, rest, change)) : value
  return value?.constructor === Object && step in value
    ? { ...value, [step]: changed(value[step], rest, change) }
    : value
}

const parse = (text) => (/^\s*[[{]/.test(text) ? JSON.parse(text) : undefined)
const ID = /[0-9a-f]{8}-[0-9a-f-]{27}/g

/**
 * Sits between a stand-in and its clients. It notes every field of every answer and frame as `answer: path`, and
 * applies `change` to the one named `target`.
 */
export function reshapeAnswers(standIn, target = undefined, change = undefined) {
  const fields = new Set()
  const visit = (name, value) => {
    const paths = new Map(pathsIn(value).map((path) => [`${name}: ${path.join('.')}`.replace(ID, 'ID'), path]))
    for (const field of paths.keys()) fields.add(field)
    return paths.has(target) ? (changed(value, paths.get(target), (it) => CHANGES[change](it, target)) ?? null) : value
  }
  const toolResult = (name, reply) => {
    const { structuredContent: content } = reply.result ?? {}
    if (!content) return reply
    const structuredContent = Object.keys(content).join() === 'result' ? content.result : content
    return { ...reply, result: { structuredContent: { result: visit(name, structuredContent) } } }
  }
  const rewrite = ({ method, url, body }, text) => {
    const path = new URL(url).pathname
    const operation = /\/ops\/(\w+)$/.exec(path)?.[1]
    const value = parse(text)
    if (operation) return JSON.stringify({ result: visit(operation, value.result) })
    if (path.endsWith('/events') && value)
      return JSON.stringify({ events: value.events.map((it) => visit(it.type, it)) })
    // Each operation's listing has the same shape, so one stands for all.
    if (path.endsWith('/ops')) {
      const { operations } = value
      return JSON.stringify({ operations: { ...operations, read_context: visit('GET /ops', operations.read_context) } })
    }
    if (value) return JSON.stringify(visit(`${method} ${path.replace(/^\/agents\/[^/]+(?=\/)/, '')}`, value))
    return text.replace(/^(event: (\w+)\r?\n(?:id: .*\n)?data: )(.*)/gm, (_, head, name, data) => {
      const frame = JSON.parse(data)
      const tool = path.startsWith('/mcp') && JSON.parse(body).params?.name
      return head + JSON.stringify(path.startsWith('/mcp') ? toolResult(tool, frame) : visit(name, frame))
    })
  }
  const { front } = standIn
  const [request, socket] = [front.request.bind(front), front.socket.bind(front)]
  front.request = (sent, reply) => {
    let isJson = false
    return request(sent, {
      ...reply,
      head(status, headers) {
        isJson = status === 200 && /json|event-stream/.test(headers['content-type'])
        reply.head(status, headers)
      },
      write: (chunk) => reply.write(isJson ? rewrite(sent, `${chunk}`) : chunk),
    })
  }
  front.socket = (sent, peer) =>
    socket(sent, {
      ...peer,
      send(text) {
        const frame = JSON.parse(text)
        peer.send(JSON.stringify({ ...frame, data: visit(frame.event, frame.data) }))
      },
    })
  return fields
}
