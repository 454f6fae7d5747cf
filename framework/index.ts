export { z } from 'zod'
export { createAgent } from './agent/process.ts'
export type { Agent, CommandOptions, HandlerOptions, Job, Jobs, Plugin, ScheduleOptions, When } from './api/agent.ts'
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
} from './api/contexts.ts'
export type { Grant, Lease, LeaseOptions } from './api/lease.ts'
export type { Ledger, LedgerLine, LedgerOptions } from './api/ledger.ts'
export type { AgentOptions, RunningAgent } from './api/options.ts'
export type { Posted, PostOptions, Role, Room } from './api/room.ts'
export { backoff, type Clock, type Random, sleep } from './base/clock.ts'
export { type Duration, duration } from './base/duration.ts'
export { ConfigError, messageOf, SwitchAgentsError } from './base/errors.ts'
export { newId } from './base/ids.ts'
export { type DailyHours, dailyHours, isWithinHours, localTime, timeZone } from './base/local-time.ts'
export type { Logger } from './base/log.ts'
export { definePlugin } from './plugin/define.ts'
export { defusePings } from './send/pings.ts'
export type { Store } from './store/store.ts'
export type { DocumentInfo, Participant, RoomDetails } from './switch/client.ts'
export type { Message, TaskChange } from './switch/messages/events.ts'
export { defineProtocol, type LineType, type Protocol } from './switch/messages/lines.ts'
export { isPerson, type Sender } from './switch/messages/senders.ts'
export type { OutgoingFile } from './switch/messages/uploads.ts'
export type { Web, WebOptions } from './web/types.ts'
