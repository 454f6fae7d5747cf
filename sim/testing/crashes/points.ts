import type { HttpRequest } from '../../../framework/switch/wire/network.ts'
import type { Write } from './disk.ts'

/** A moment at which the agent can be crashed. */
export interface Point {
  /** As in "crashed …". */
  words: string
  /** The same for points that differ only in ids, times and counts. */
  kind: string
}

const withoutNumbers = (text: string): string => text.replace(/[\w-]*\d[\w-]*/g, '#')

export const excerpt = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text)

const scopeOf = ({ table, values }: Write): string => (table === 'entries' ? String(values[0]) : '')

/** It is for a later run of the same event to find. */
const isRecord = (write: Write): boolean => scopeOf(write).startsWith('steps:') && !write.isDeletion

/** It records the result of work that was done outside the agent. */
export const isStep = (write: Write): boolean => isRecord(write) && / step .*\d$/.test(String(write.values[1]))

function wordsFor(write: Write): string | undefined {
  const scope = scopeOf(write)
  const key = String(write.values[1])
  if (scope.startsWith('store:')) return `\`agent.store\` wrote ${excerpt(key)}`
  if (scope.startsWith('state:')) return `\`ctx.state\` saved ${excerpt(key)}`
  if (isRecord(write)) {
    // Such a key is JSON without its quotes, and starts with its event's id.
    const name: string = JSON.parse(`"${key}"`)
    return `it recorded \`${name.replace(`${scope.slice('steps:'.length)} `, '')}\``
  }
  if (write.table === 'arrivals') return 'it stored an event'
  if (write.table === 'jobs') return 'it saved a job'
  return write.table === 'outbox' ? 'it noted a post in its outbox' : undefined
}

export function commitPoint(writes: Write[]): Point {
  const said = [...new Set(writes.flatMap((write) => wordsFor(write) ?? []))].join(' and ')
  const places = writes.map((write) => `${write.table} ${scopeOf(write) && `${scopeOf(write)} ${write.values[1]}`}`)
  // Which events are running tells one handler's start from another's.
  const running = writes.find(({ values }) => values[1] === 'inFlight')?.values[2] ?? ''
  const progress = /\d/.test(String(running)) ? 'as a handler started or went on' : 'just after it noted its progress'
  const words = said ? `just after ${said}` : progress
  return { words, kind: `${said} ${running} ${withoutNumbers(places.join())}` }
}

export function requestPoint({ method, url, body }: HttpRequest, isServed: boolean): Point {
  const json = typeof body === 'string' ? body : ''
  const { pathname } = new URL(url)
  const [, tool] = /"params":\{"name":"(\w+)"/.exec(json) ?? []
  const [, text] = /"(?:body|content|title)":("(?:[^"\\]|\\.)*")/.exec(json) ?? []
  const name = tool ?? pathname.replace(/^\/agents\/[^/]+/, '').replace(/[\w-]{20,}/g, '…')
  const what = text ? `the post ${excerpt(JSON.parse(text))}` : `the request ${method} ${name}`
  const words = isServed ? `after Switch took ${what}, before its answer came` : `before ${what} reached Switch`
  return { words, kind: `${words} ${withoutNumbers(json)}` }
}
