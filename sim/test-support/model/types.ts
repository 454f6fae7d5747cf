/** What a coding agent sent to the model, in the same shape for all three APIs. */
export interface ModelRequest {
  api: 'messages' | 'responses' | 'chat'
  model: string
  /** The whole body as it came. Search this to show that something was, or was not, sent. */
  raw: string
  /** The text of the last user message. A program may put its own notes around the prompt. */
  prompt: string
  /** What the tools have answered since that message, in order. */
  results: string[]
  /** The names of the tools on offer. */
  tools: string[]
  /** How many images the conversation holds. */
  images: number
}

export interface ToolCall {
  tool: string
  /** Text for Codex's free-form tools, such as `apply_patch`. */
  input: object | string
}

/** Words, a tool call, or an HTTP refusal. */
export type Answer = string | ToolCall | { status: number; message: string }

/** One entry of a conversation. */
export interface Entry {
  role: 'user' | 'result' | 'other'
  text: string
}

/** A server-sent event's data. Its `type`, if it has one, names the event. */
export type StreamEvent = Record<string, unknown> | '[DONE]'

export interface ModelApi {
  name: ModelRequest['api']
  path: string
  read(body: unknown): { model: string; entries: Entry[]; tools: string[] }
  stream(answer: string | ToolCall, id: string, model: string): StreamEvent[]
}

/** The made-up usage that every answer reports. */
export const TOKENS = { input: 100, output: 10 }
