export type { HeldPost } from '../../framework/agent/records.ts'
export type { Person, RoleOptions, RoomOptions, StandInOptions } from '../server/controls.ts'
export { FAULT_KINDS } from '../server/faults.ts'
export type {
  BridgeOptions,
  Dialect,
  FaultKind,
  FaultOptions,
  SayOptions,
  StandIn,
  StandInActivity,
  StandInCard,
  StandInMessage,
} from '../server/index.ts'
export type { Attachment as StandInAttachment, Routing } from '../server/model.ts'
export { type CrashOptions, crashEverywhere, type Scenario } from './crashes/crash-everywhere.ts'
export { type CrashFinding, type CrashReport, UnsafePluginError } from './crashes/report.ts'
export type { LogLine } from './logs.ts'
export type { Said, TestFile, TestMessage } from './messages.ts'
export type { HeldEvent, TestAgent } from './test-agent.ts'
export {
  type AgentSpeaker,
  createWorld,
  type PersonSpeaker,
  type Speaker,
  type StartOptions,
  type World,
  type WorldOptions,
} from './world.ts'
