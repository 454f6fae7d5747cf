// Only the AI SDK's types are imported in this folder, so one build serves each of its versions.
export type { DailyLimits, Limits } from './limits.ts'
export { type MessagesOptions, messagesOf } from './messages.ts'
export { type DurableModelOptions, durableModel } from './model.ts'
export { type Reminder, type RoomTools, type RoomToolsOptions, reminderJobs, roomTools } from './room-tools.ts'
export { type DurableToolsOptions, durableTools, type NotApproved } from './tools.ts'
export { turnOptions } from './turn.ts'
