import type { Tool } from 'ai'
import {
  type Agent,
  type Answer,
  type Duration,
  defusePings,
  isSpoken,
  type Jobs,
  type ReplyingContext,
  z,
} from 'switch-agents'
import { fieldsOf } from './messages.ts'
import { forModel } from './shown.ts'
import { waitsForOthers } from './tools.ts'

export interface Reminder {
  room: string
  thread?: string
  /** The name of whoever asked for it. */
  for: string
  text: string
}

export interface RoomToolsOptions {
  /** What `reminderJobs` gave. Without it there is no `setReminder`. */
  reminders?: Jobs<Reminder>
  /** How long `askPerson` and `delegate` wait for an answer: 5m. */
  timeout?: Duration
}

export type RoomTools = Record<
  'readHistory' | 'post' | 'sendFile' | 'listDocuments' | 'readDocument' | 'writeDocument' | 'askPerson' | 'delegate',
  Tool
>

const LONGEST_RESULT = 30_000
const MOST_REMINDERS = 100
const MINUTES_IN_A_YEAR = 366 * 24 * 60

/** The jobs behind `setReminder`. Call it in `setup`. */
export function reminderJobs(agent: Agent): Jobs<Reminder> {
  return agent.jobs<Reminder>('ai-reminders', ({ data }) =>
    agent.room(data.room).post(defusePings(`@${data.for} Reminder: ${data.text}`), { thread: data.thread }),
  )
}

function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  execute: (input: z.output<z.ZodObject<Shape>>, execution: { abortSignal?: AbortSignal }) => Promise<string>,
): Tool {
  return { description, inputSchema: z.object(shape), execute } as Tool
}

function waiting(made: Tool): Tool {
  waitsForOthers.add(made.execute as object)
  return made
}

const cut = (text: string): string => (text.length > LONGEST_RESULT ? `${text.slice(0, LONGEST_RESULT)}… (cut)` : text)
const heard = (answer: Answer | undefined): string =>
  answer ? forModel(fieldsOf({ sender: answer.sender, text: cut(answer.request) })) : 'No answer came in time.'

/** Tools that act in the event's room and no other. Pick those that the model should have, and pass them to `durableTools`. */
export function roomTools(
  ctx: ReplyingContext,
  options: RoomToolsOptions & { reminders: Jobs<Reminder> },
): RoomTools & { setReminder: Tool }
export function roomTools(ctx: ReplyingContext, options?: RoomToolsOptions): RoomTools
export function roomTools(ctx: ReplyingContext, { reminders, timeout }: RoomToolsOptions = {}): RoomTools {
  const { room } = ctx
  const text = z.string().min(1)
  return {
    readHistory: tool(
      "Reads the room's newest messages, oldest first.",
      { limit: z.number().int().min(1).max(100) },
      async ({ limit }) => {
        const messages = (await room.history({ limit })).filter(isSpoken)
        const lines = messages.map((message) => forModel({ at: new Date(message.timestamp), ...fieldsOf(message) }))
        while (lines.length > 1 && lines.join('\n').length > LONGEST_RESULT) lines.shift()
        return lines.join('\n') || 'Nothing has been said.'
      },
    ),
    post: tool('Posts a message now. Your final answer is posted without this.', { text }, async (input) => {
      await ctx.reply(defusePings(input.text))
      return 'Posted.'
    }),
    sendFile: tool('Sends a text file.', { name: text.max(200), content: text }, async ({ name, content }) => {
      await ctx.reply('', { files: [{ name: defusePings(name), data: content }] })
      return 'Sent.'
    }),
    listDocuments: tool("Lists the room's documents.", {}, async () =>
      forModel((await room.documents()).map(({ name, description }) => ({ name, description }))),
    ),
    readDocument: tool("Reads one of the room's documents.", { name: text }, async ({ name }) => {
      const content = await room.readDocument(name)
      return content === undefined ? 'There is no such document.' : forModel({ name, text: cut(content) })
    }),
    writeDocument: tool(
      'Makes a document in the room, or replaces one that you made.',
      { name: text, content: text },
      async ({ name, content }) => {
        await room.writeDocument(defusePings(name), content)
        return 'Written.'
      },
    ),
    askPerson: waiting(
      tool(
        'Asks whoever you are working for, and waits for the answer.',
        { question: text },
        async ({ question }, { abortSignal: signal }) => {
          const from = ctx.sender.isAgent ? 'anyone' : 'sender'
          return heard(await ctx.ask(defusePings(question), { from, timeout, signal }))
        },
      ),
    ),
    delegate: waiting(
      tool(
        'Asks another agent in the room, by its name, and waits for its answer. It sees only this request.',
        { agent: text, request: text },
        async ({ agent, request }, { abortSignal: signal }) => {
          const name = agent.replace(/^@/, '')
          if (name === ctx.agent.name) return 'That is you.'
          return heard(await ctx.delegate(name, defusePings(request), { timeout, signal }))
        },
      ),
    ),
    ...(reminders && { setReminder: reminderTool(ctx, reminders) }),
  }
}

function reminderTool(ctx: ReplyingContext, reminders: Jobs<Reminder>): Tool {
  const shape = { minutes: z.number().positive().max(MINUTES_IN_A_YEAR), text: z.string().min(1) }
  return tool('Posts a reminder here, in so many minutes from now.', shape, async ({ minutes, text }) => {
    const room = ctx.room.id
    if (reminders.list().filter(({ data }) => data.room === room).length >= MOST_REMINDERS)
      return `Not set: this room has ${MOST_REMINDERS} reminders already.`
    const thread = 'thread' in ctx ? (ctx.thread as string | undefined) : undefined
    const { due } = reminders.add({ after: minutes * 60_000 }, { room, thread, for: ctx.sender.name, text })
    return `Set for ${new Date(due).toISOString()}.`
  })
}
