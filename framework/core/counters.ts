const COUNTERS = {
  received: ['events_received', 'Events stored in the inbox'],
  recovered: ['events_recovered', 'Messages that Switch dropped and history gave back'],
  handled: ['events_handled', 'Events whose handlers finished'],
  handlerFailures: ['handler_failures', 'Tries that threw or timed out'],
  deadLetters: ['dead_letters', 'Events given up on'],
  parked: ['events_parked', 'Messages held back by the loop guard'],
  invalidLines: ['invalid_lines', 'Protocol lines whose data did not fit their schema'],
  skippedFrames: ['skipped_frames', 'Frames from Switch that were not understood'],
  gaps: ['gaps', 'Times that history did not reach back far enough'],
  reconnects: ['reconnects', 'Connections opened after the first'],
  posts: ['posts_sent', 'Posts that reached their room'],
  failedPosts: ['posts_failed', 'Posts that were refused or expired'],
} as const

export type Counters = Record<keyof typeof COUNTERS, number>

export function createCounters(): Counters {
  return Object.fromEntries(Object.keys(COUNTERS).map((name) => [name, 0])) as Counters
}

export interface Gauges {
  online: boolean
  pending: number
  held: number
  unsent: number
}

/** Prometheus's text format. */
export function formatMetrics(agent: string, counters: Counters, gauges: Gauges): string {
  const metric = (type: string, name: string, help: string, value: number): string =>
    `# HELP switch_agents_${name} ${help}.\n# TYPE switch_agents_${name} ${type}\nswitch_agents_${name}{agent=${JSON.stringify(agent)}} ${value}\n`
  return [
    metric('gauge', 'online', 'Whether the reader is listening', Number(gauges.online)),
    metric('gauge', 'inbox_pending', 'Events waiting for their handlers', gauges.pending),
    metric('gauge', 'inbox_held', 'Events held for replay', gauges.held),
    metric('gauge', 'outbox_unsent', 'Posts waiting to be sent', gauges.unsent),
    ...Object.entries(COUNTERS).map(([key, [name, help]]) =>
      metric('counter', `${name}_total`, help, counters[key as keyof Counters]),
    ),
  ].join('')
}
