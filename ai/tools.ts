import type { Tool, ToolSet } from 'ai'
import { type ApproveOptions, type BaseContext, messageOf, type Room, SwitchAgentsError } from 'switch-agents'
import { forApproval } from './shown.ts'
import { gistOf, LARGEST_STORED, pack, unpack } from './stored.ts'
import { replying, showWorking, signalOf } from './turn.ts'

export interface DurableToolsOptions<Name extends string = string>
  extends Pick<ApproveOptions, 'from' | 'timeout' | 'mention'> {
  /** The tools whose every call needs an approval, or a test of each call. A tool's own `needsApproval` counts too. */
  approve?: readonly Name[] | ((tool: Name, input: unknown) => boolean | Promise<boolean>)
  /** Where to ask, in place of the event's thread. A schedule, a job or a webhook needs it. */
  room?: Room
}

/** The result of a call that was refused, or that nobody approved in time. */
export interface NotApproved {
  notApproved: string
}

type Execute = NonNullable<Tool['execute']>
type Execution = Parameters<Execute>[1]
type Outcome = { output: string } | { error: string }

/** Tools that wait for someone else, during which the agent is not typing. */
export const waitsForOthers = new WeakSet<object>()

const isNotApproved = (output: unknown): output is NotApproved =>
  typeof (output as NotApproved | undefined)?.notApproved === 'string'

/** Makes each call of a tool a step of the event, and has those in `approve` wait for an approval of their exact input. */
export function durableTools<Tools extends ToolSet>(
  ctx: BaseContext,
  tools: Tools,
  options: DurableToolsOptions<keyof Tools & string> = {},
): Tools {
  const settings = options as DurableToolsOptions
  checkGuards(ctx, tools, settings)
  const entries = Object.entries(tools as Record<string, Tool>).map(([name, tool]) => {
    if (!tool.execute) return [name, tool]
    const { needsApproval, toModelOutput, ...rest } = tool
    const execute: Execute = async (input, execution) => {
      const step = `tool ${name} ${execution.toolCallId} ${gistOf(execution.messages ?? [])}`
      const work = (): Promise<Outcome> => call(ctx, name, tool, input, execution, settings)
      const outcome = await ctx.step(step, work, { input: pack(input), maxBytes: LARGEST_STORED })
      if ('error' in outcome) throw new Error(outcome.error)
      return unpack(outcome.output)
    }
    // A tool's own conversion, such as an MCP client's, knows nothing of refusals.
    const convert: Tool['toModelOutput'] =
      toModelOutput &&
      ((result) =>
        isNotApproved(result.output)
          ? { type: 'text', value: result.output.notApproved }
          : toModelOutput.call(tool, result))
    return [name, { ...rest, execute, ...(convert && { toModelOutput: convert }) }]
  })
  return Object.fromEntries(entries)
}

/** A misspelt name would leave the real tool unguarded. */
function checkGuards(ctx: BaseContext, tools: ToolSet, { approve = [], room }: DurableToolsOptions): void {
  const names = typeof approve === 'function' ? [] : [approve].flat()
  for (const name of names) {
    if (Object.hasOwn(tools, name) && tools[name]?.execute) continue
    const runnable = Object.keys(tools).filter((each) => tools[each]?.execute)
    const reason = `\`approve\` names "${name}", which is not a tool that this agent runs.`
    throw new SwitchAgentsError('bad_tool', reason, `Choose from: ${runnable.join(', ')}.`)
  }
  const mayAsk =
    typeof approve === 'function' || names.length > 0 || Object.values(tools).some((tool) => tool.needsApproval)
  if (mayAsk && !room && !replying(ctx)) {
    throw new SwitchAgentsError('bad_tool', 'This event has no room in which to ask for an approval.', 'Pass `room`.')
  }
}

/** A tool that threw has finished too: the model is told, and a later try must tell it the same. */
async function call(
  ctx: BaseContext,
  name: string,
  tool: Tool,
  input: unknown,
  execution: Execution,
  options: DurableToolsOptions,
): Promise<Outcome> {
  const abortSignal = signalOf(ctx, execution.abortSignal)
  const execute = tool.execute as Execute
  const run = async (): Promise<unknown> => lastOf(await execute.call(tool, input, { ...execution, abortSignal }))
  try {
    const isGuarded = await needsApproval(name, tool, input, execution, options)
    const refusal = isGuarded ? await seekApproval(ctx, name, input, abortSignal, options) : undefined
    abortSignal.throwIfAborted()
    const output = pack(refusal ?? (await (waitsForOthers.has(execute) ? run() : showWorking(ctx, run, name))))
    if (Buffer.byteLength(JSON.stringify({ output })) <= LARGEST_STORED) return { output }
    return { error: `${name} ran, but its result is too large to use.` }
  } catch (error) {
    ctx.signal.throwIfAborted()
    ctx.log.warn({ tool: name, err: error }, 'a tool failed, and the model is told')
    return { error: messageOf(error) }
  }
}

async function needsApproval(
  name: string,
  { needsApproval: own }: Tool,
  input: unknown,
  execution: Execution,
  { approve = [] }: DurableToolsOptions,
): Promise<boolean> {
  if (typeof approve === 'function' ? await approve(name, input) : approve.includes(name)) return true
  return Boolean(typeof own === 'function' ? await own(input, execution) : own)
}

async function seekApproval(
  ctx: BaseContext,
  name: string,
  input: unknown,
  signal: AbortSignal,
  { room, from, timeout, mention }: DurableToolsOptions,
): Promise<NotApproved | undefined> {
  const sender = replying(ctx)?.sender
  // Another agent's "yes" is a model's word too.
  const usual = sender && !sender.isAgent ? [sender.id] : 'anyone'
  const asker = room ?? (replying(ctx) as Pick<Room, 'approve'>)
  const who = from === undefined || from === 'sender' ? usual : from
  const { approved, by } = await asker.approve(`Run ${name}?`, {
    detail: forApproval(input),
    from: who,
    timeout,
    mention,
    signal,
  })
  if (approved) return undefined
  return {
    notApproved: by
      ? `A person refused this call, so ${name} was not run.`
      : `Nobody approved this call in time, so ${name} was not run.`,
  }
}

/** A tool may yield its progress. The last value is its result. */
async function lastOf(result: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(result))) return result
  let last: unknown
  for await (last of result as AsyncIterable<unknown>);
  return last
}
