import type { LanguageModel } from 'ai'
import { defusePings } from 'switch-agents'

/** The newest kind of model that the installed SDK knows. Older ones differ in nothing that is used here but `usage`. */
export type Model = Extract<LanguageModel, { specificationVersion: 'v4' }>
export type Call = Parameters<Model['doGenerate']>[0]
export type Generated = Awaited<ReturnType<Model['doGenerate']>>
export type Streamed = Awaited<ReturnType<Model['doStream']>>
export type StreamPart = Streamed['stream'] extends ReadableStream<infer Part> ? Part : never

export interface Tokens {
  input: number
  output: number
}

export interface Answered<T> {
  answer: T
  tokens: Tokens
}

/** Gives a model's whole answer, without the copies of the request and the raw response. */
export async function generate(model: Model, call: Call): Promise<Answered<Generated>> {
  const { request, response, ...answer } = await model.doGenerate(call)
  const { body, headers, ...metadata } = response ?? {}
  const defuse = defuser(call)
  const content = answer.content.map((part) => (part.type === 'text' ? { ...part, text: defuse(part.text) } : part))
  answer.structuredOutputText &&= defuser(call)(answer.structuredOutputText)
  return { answer: { ...answer, content, response: metadata }, tokens: tokensOf(answer.usage, call, content) }
}

/**
 * Reads a stream to its end, and joins the pieces of each block. Nothing is passed on before that: a tool would
 * otherwise start on a call that a crash could still take back.
 */
export async function collect(model: Model, call: Call): Promise<Answered<StreamPart[]>> {
  const parts: StreamPart[] = []
  const blocks = new Map<string, { delta: string }>()
  for await (const part of (await model.doStream(call)).stream) {
    if (part.type === 'error') throw part.error
    if (part.type.endsWith('-start'))
      blocks.delete(`${part.type.replace(/start$/, 'delta')} ${'id' in part && part.id}`)
    if (!('delta' in part)) parts.push(part)
    else {
      const block = blocks.get(`${part.type} ${part.id}`)
      if (block) Object.assign(block, part, { delta: block.delta + part.delta })
      else blocks.set(`${part.type} ${part.id}`, parts[parts.push({ ...part }) - 1] as typeof part)
    }
  }
  call.abortSignal?.throwIfAborted()
  const finish = parts.find((part) => part.type === 'finish')
  if (!finish) throw new Error("The model's answer broke off before its end.")
  const defuse = defuser(call)
  const answer = parts.map((part) => (part.type === 'text-delta' ? { ...part, delta: defuse(part.delta) } : part))
  return { answer, tokens: tokensOf(finish.usage, call, answer) }
}

export function streamOf(parts: StreamPart[]): Streamed {
  const stream = new ReadableStream<StreamPart>({
    start(controller) {
      for (const part of parts) controller.enqueue(part)
      controller.close()
    },
  })
  return { stream }
}

/** Takes an answer's blocks of text in order, since the SDK joins them. */
function defuser({ responseFormat }: Call): (text: string) => string {
  let before = ''
  return (text) => {
    const safe = defusePings(responseFormat?.type === 'json' ? withoutEscapes(text) : text)
    const apart = defusePings(before + safe).length > defusePings(before).length + safe.length ? `\u200b${safe}` : safe
    before = (before + apart).slice(-200)
    return apart
  }
}

/** JSON can spell a ping with escapes, or put the `n` of a line break in front of it. */
function withoutEscapes(json: string): string {
  return json.replace(/"(?:[^"\\]|\\.)*"/g, (literal) => {
    try {
      return JSON.stringify(defusePings(JSON.parse(literal)))
    } catch {
      return literal
    }
  })
}

const CHARACTERS_PER_TOKEN = 4

/** Some servers report no usage, and a limit must hold there too. */
function tokensOf(usage: Generated['usage'], { prompt }: Call, answer: unknown): Tokens {
  const count = (given: number | { total: number | undefined } | undefined, of: unknown): number => {
    const total = typeof given === 'object' ? given.total : given
    if (total && total > 0) return total
    const json = JSON.stringify(of, (_, value) => (value?.type === 'file' ? undefined : value))
    return Math.ceil(json.length / CHARACTERS_PER_TOKEN)
  }
  return { input: count(usage?.inputTokens, prompt), output: count(usage?.outputTokens, answer) }
}
