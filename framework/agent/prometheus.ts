import { COUNTERS, type Counters } from '../core/counters.ts'

export interface Gauges {
  online: boolean
  pending: number
  held: number
  unsent: number
  stalled: number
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
    metric('gauge', 'stalled', 'Rooms, posts, schedules and leases that are making no progress', gauges.stalled),
    ...Object.entries(COUNTERS).map(([key, [name, help]]) =>
      metric('counter', `${name}_total`, help, counters[key as keyof Counters]),
    ),
  ].join('')
}
