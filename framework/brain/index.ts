export { BrainError } from './error.ts'
export { detectPrograms } from './find.ts'
export { type CommandResult, runCommand } from './processes/command.ts'
export { runTurn } from './turn.ts'
export {
  type Environment,
  type McpServer,
  PROGRAMS,
  type Program,
  type Progress,
  TOOLS,
  type Tool,
  type Turn,
  type TurnResult,
  type Usage,
} from './types.ts'
