import type { Answer, Approval, ApproveOptions, AskOptions, DelegateOptions, Who } from '../../api/contexts.ts'
import type { Room } from '../../api/room.ts'
import { type Duration, milliseconds } from '../../base/duration.ts'
import { ConfigError, SwitchAgentsError } from '../../base/errors.ts'
import type { Directory } from '../../core/directory.ts'
import type { Needs } from '../../core/needs.ts'
import { Attempt } from '../../dispatch/attempt.ts'
import { type Approvals, verdictOf, YES_OR_NO } from '../../dispatch/conversation/approvals.ts'
import type { Asking, Questions } from '../../dispatch/conversation/questions.ts'
import { noticeIn } from '../../switch/messages/notices.ts'
import { isPerson, type Sender } from '../../switch/messages/senders.ts'
import type { Poster } from './poster.ts'

const USUAL_TIMEOUT: Duration = '5m'

type Rules = Pick<Asking, 'ignores' | 'threadOnly'>

/** Without an event there is no sender, so any person may answer. */
function whoOf(from: AskOptions['from'] = 'sender', sender: Sender | undefined): Who {
  if (from === 'sender') return sender ? [sender.id] : isPerson
  if (from === 'anyone') return isPerson
  if (Array.isArray(from) || typeof from === 'function') return from
  const fix = "Give 'sender', 'anyone', a function, or a list of sender ids, which `whoami` tells people."
  throw new ConfigError('bad_handler', `\`from\` cannot be ${JSON.stringify(from)}.`, fix)
}

/** The three ways to ask in a room: a question, an approval, and a request to another agent. */
export class RoomAsking {
  constructor(
    private readonly needs: Needs<'client' | 'log' | 'signal'>,
    private readonly directory: Directory,
    private readonly poster: Poster,
    private readonly questions: Questions,
    private readonly approvals: Approvals,
  ) {}

  async ask(
    name: string,
    text: string,
    options: AskOptions & Rules = {},
    sender?: Sender,
  ): Promise<Answer | undefined> {
    const { from, timeout = USUAL_TIMEOUT, mention, key, ...rest } = options
    const { thread, signal } = options
    const room = this.directory.find(name) ?? (await this.directory.resolve(name))
    return this.questions.ask(Attempt.current(this.needs), {
      ...rest,
      room,
      thread,
      text,
      name: key,
      who: whoOf(from, sender),
      timeout: milliseconds(timeout),
      post: () => this.poster.text(room, text, { thread, mention, signal, question: key ?? '' }),
    })
  }

  async approve(name: string, title: string, options: ApproveOptions = {}, sender?: Sender): Promise<Approval> {
    const { detail, ...asking } = options
    const { from, timeout = USUAL_TIMEOUT, thread, mention, signal, key } = options
    const room = this.directory.find(name) ?? (await this.directory.resolve(name))
    const inWords = async (): Promise<Approval> => {
      const text = detail ? `${title}\n\n${detail}\n\nSay yes or no.` : `${title} Say yes or no.`
      return verdictOf(await this.ask(room, text, { ...asking, match: YES_OR_NO }, sender))
    }
    const attempt = Attempt.current(this.needs)
    if (!attempt) return inWords()
    const say = (text: string, postKey: string, names?: AskOptions['mention']): unknown =>
      attempt.within(() => this.poster.text(room, text, { thread, key: postKey, mention: names }))
    const request = { room, thread, title, detail, mention, signal, say, inWords, name: key }
    return this.approvals.request(attempt, { ...request, who: whoOf(from, sender), timeout: milliseconds(timeout) })
  }

  /** Each request gets a thread of its own, which is where the other agent's reply goes and what tells whose answer it is. */
  async delegate(room: Room, agent: string, text: string, options: DelegateOptions = {}): Promise<Answer | undefined> {
    const check = async (): Promise<void> => {
      if ((await room.participants()).some(({ isAgent, name }) => isAgent && name === agent)) return
      throw new SwitchAgentsError('unknown_agent', `${agent} is not an agent in this room.`, 'Invite it first.')
    }
    const attempt = Attempt.current(this.needs)
    await (attempt ? attempt.request(check) : check())
    const { sent } = this.poster.text(room.id, `Asking ${agent}:`, { question: `${options.key} ${text}` })
    const { id: thread } = await (attempt ? attempt.wait(sent) : sent)
    const answer = await this.ask(room.id, text, {
      ...options,
      thread,
      mention: agent,
      from: (sender) => sender.isAgent && sender.name === agent,
      threadOnly: true,
      ignores: (message) => noticeIn(message.text) === 'absence',
    })
    if (!answer || noticeIn(answer.text) !== 'refusal') return answer
    const reason = `Switch would not pass the request to ${agent}: ${answer.request}`
    throw new SwitchAgentsError('refused', reason, `Have its owner let this agent address ${agent}.`)
  }
}
