export type Dialect = '0.9' | '0.19' | '0.31' | '0.32'

export const DIALECTS: readonly Dialect[] = ['0.9', '0.19', '0.31', '0.32']
export const NEWEST_DIALECT: Dialect = '0.32'

const V0_9 = {
  version: '0.9.0',
  /** The revisions of the agent protocol that it serves. */
  protocol: { speaks: 0, accepts: 0 },
  heartbeatMs: 0,
  lapseMs: 0,
  retainMs: Number.POSITIVE_INFINITY,
  retainEvents: Number.POSITIVE_INFINITY,
  /** How long a message that is not addressed to the reader is held back. */
  settleMs: 0,
  /** What `sender_role` calls the person who runs the workspace. */
  highestRole: 'owner',

  /** Messages and documents pass through a Matrix homeserver, with its sizes, delays and losses. */
  homeserver: true,
  tasks: true,
  moderationRoutes: true,
  userRoutes: true,
  /** An automatic "I'm offline" goes in the thread of the message that drew it. */
  threadedAwayReplies: true,

  /** Connections and numbered events, with `/ops` and `/version`. */
  connections: false,
  sse: false,
  /** Addressing rules can name the owner, and a new agent admits only its owner. */
  ownerRules: false,
  icons: false,

  /** The WebSocket, generations, placements and `session_command`. */
  socket: false,
  /** Events outlast a restart, and a reader has a position in each room. */
  storedEvents: false,
  /** A role belongs to the session or connection that took it. */
  heldLeases: false,
  /** The server's token registers for a service account, and nobody overwrites another owner's agent. */
  workspaces: false,
  throttle: false,
  displayNames: false,
  /** `sender_kind`, `sender_role` and their like. */
  senderFacts: false,
  /** `@channel` and its like are defused on their way to the chat app, and cannot be names. */
  reservedMentions: false,
  /** Budgets and redaction. */
  guardrails: false,
  /** A message can address an agent without naming it. */
  followUps: false,
  /** Approval and activity cards. */
  cards: false,

  /** Validation faults lose their input, and a malformed time gives 400. */
  tidyErrors: false,
  /** An agent is shown `addressing` in place of `addressing_policy`. */
  addressingSummary: false,
  pagedRooms: false,
  /** An inviter must be allowed to address the agent, and only an owner widens that. */
  inviteChecks: false,
  lockedRoomDocuments: false,
  /** A post's answer has `trust`. */
  trustReports: false,
  /** `follow_up`, `routed` and `sender_owns_agent`. */
  routingFacts: false,
  retry: false,
  /** A chat app's edits and deletions change history. */
  mirrorsEdits: false,
  /** The gateway checks `Origin`, and can rotate a key. */
  guardedGateway: false,
  consoleChats: false,
  roomSchedules: false,

  leaveEvents: false,
  /** Rooms are private unless asked otherwise, only their owners change them, and archived ones take no posts. */
  closedRooms: false,
  sendLimits: false,
}

/** How one release of Switch behaves. */
export type Traits = typeof V0_9
export type Trait = { [Key in keyof Traits]: Traits[Key] extends boolean ? Key : never }[keyof Traits]

const V0_19: Traits = {
  ...V0_9,
  version: '0.19.0',
  protocol: { speaks: 1, accepts: 1 },
  heartbeatMs: 2_000,
  lapseMs: 6_000,
  retainMs: 15 * 60_000,
  retainEvents: 2_000,
  connections: true,
  sse: true,
  ownerRules: true,
  icons: true,
  threadedAwayReplies: false,
}

const V0_31: Traits = {
  ...V0_19,
  version: '0.31.0',
  protocol: { speaks: 9, accepts: 1 },
  retainMs: 24 * 3_600_000,
  retainEvents: Number.POSITIVE_INFINITY,
  settleMs: 250,
  homeserver: false,
  tasks: false,
  socket: true,
  storedEvents: true,
  heldLeases: true,
  workspaces: true,
  throttle: true,
  displayNames: true,
  senderFacts: true,
  reservedMentions: true,
  guardrails: true,
  followUps: true,
  cards: true,
  threadedAwayReplies: true,
}

const V0_32: Traits = {
  ...V0_31,
  version: '0.32.2',
  protocol: { speaks: 9, accepts: 8 },
  heartbeatMs: 10_000,
  lapseMs: 30_000,
  settleMs: 0,
  highestRole: 'admin',
  moderationRoutes: false,
  userRoutes: false,
  sse: false,
  tidyErrors: true,
  addressingSummary: true,
  pagedRooms: true,
  inviteChecks: true,
  lockedRoomDocuments: true,
  trustReports: true,
  routingFacts: true,
  retry: true,
  mirrorsEdits: true,
  guardedGateway: true,
  consoleChats: true,
  roomSchedules: true,
}

export const RELEASES: Record<Dialect, Traits> = { '0.9': V0_9, '0.19': V0_19, '0.31': V0_31, '0.32': V0_32 }

/** What is in upstream's source after the newest release, and in no changelog. */
export const UNRELEASED: Traits = { ...V0_32, leaveEvents: true, closedRooms: true, sendLimits: true }

export function declaration({ version, protocol }: Traits): object {
  return { version, contracts: { 'agent-protocol': protocol } }
}
