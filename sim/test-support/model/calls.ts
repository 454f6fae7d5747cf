import type { Program } from '../../../framework/brain/index.ts'
import type { ToolCall } from './types.ts'

/** One program's tool calls for the same deeds. Paths are absolute. */
export interface Calls {
  read(path: string): ToolCall
  write(path: string, content: string): ToolCall
  shell(command: string): ToolCall
  mcp(server: string, tool: string, input?: object): ToolCall
}

/** Codex's models call tools from a script. */
const script = (tool: string, input: unknown): ToolCall => ({
  tool: 'functions.exec',
  input: `text(await tools.${tool}(${JSON.stringify(input)}))`,
})

export const CALLS: Record<Program, Calls> = {
  claude: {
    read: (path) => ({ tool: 'Read', input: { file_path: path } }),
    write: (path, content) => ({ tool: 'Write', input: { file_path: path, content } }),
    shell: (command) => ({ tool: 'Bash', input: { command } }),
    mcp: (server, tool, input = {}) => ({ tool: `mcp__${server}__${tool}`, input }),
  },
  codex: {
    read: (path) => script('exec_command', { cmd: `cat '${path}'` }),
    write: (path, content) =>
      script('apply_patch', `*** Begin Patch\n*** Add File: ${path}\n${content.replace(/^/gm, '+')}\n*** End Patch`),
    shell: (cmd) => script('exec_command', { cmd }),
    mcp: (server, tool, input = {}) => script(`mcp__${server}__${tool}`.replaceAll('-', '_'), input),
  },
  opencode: {
    read: (filePath) => ({ tool: 'read', input: { filePath } }),
    write: (filePath, content) => ({ tool: 'write', input: { filePath, content } }),
    shell: (command) => ({ tool: 'bash', input: { command, description: 'A scripted command' } }),
    mcp: (server, tool, input = {}) => ({ tool: `${server}_${tool}`, input }),
  },
}
