export { z } from 'zod'
export { type Amounts, type DailyBudget, type DailyBudgetOptions, dailyBudget } from './base/budget.ts'
export { type DeadlineOptions, withDeadline } from './base/deadline.ts'
export { isInside } from './base/files.ts'
export { Folder, type FolderEntry } from './base/folder.ts'
export { backoff, type Clock, type Random, sleep } from './clock.ts'
export { type Duration, duration } from './duration.ts'
export { ConfigError, messageOf, SwitchAgentsError } from './errors.ts'
export type { Grant, Lease, LeaseOptions } from './lease/types.ts'
export { defineProtocol, type LineType, newId, type Protocol } from './ledger/protocol.ts'
export type { Ledger, LedgerLine, LedgerOptions } from './ledger/types.ts'
export { type DailyHours, dailyHours, isWithinHours, localTime, timeZone } from './local-time.ts'
export type { Logger } from './log.ts'
export { createAgent } from './runtime/agent.ts'
export {
  type Agent,
  type CommandOptions,
  definePlugin,
  type HandlerOptions,
  type Job,
  type Jobs,
  type Plugin,
  type ScheduleOptions,
  type When,
} from './runtime/api.ts'
export type {
  Answer,
  AskOptions,
  Attachment,
  CommandContext,
  Context,
  ControlContext,
  Handler,
  JoinContext,
  LineContext,
  MatchContext,
  MessageContext,
  Middleware,
  RoutingReason,
  ScheduleContext,
  TaskContext,
  Who,
} from './runtime/context.ts'
export type { AgentOptions, RunningAgent } from './runtime/options.ts'
export { defusePings } from './runtime/pings.ts'
export type { Posted, PostOptions, Role, Room } from './runtime/room.ts'
export type { Store } from './store/store.ts'
export type { DocumentInfo, Participant, RoomDetails } from './switch/client.ts'
export type { Message, TaskChange } from './switch/events.ts'
export type { OutgoingFile } from './switch/files.ts'
export { isPerson, type Sender } from './switch/senders.ts'
export type { Web, WebOptions } from './web/types.ts'
