import type { Manifest, PluginUse } from '../manifest/schema.ts'

export function ledgerOf({ plugin, config }: PluginUse): string | undefined {
  if (typeof config.ledger === 'string') return config.ledger
  return plugin === 'keeper' ? 'hermit-ledger' : undefined
}

export function isLedger({ agents }: Manifest, room: string): boolean {
  return Object.values(agents).some(({ plugins }) => plugins.some((use) => ledgerOf(use) === room))
}

/**
 * The groups to publish in a room: the agents that run one plugin on it as their ledger. A name that the manifest
 * has dropped stays in its group while that agent is in the room, so that its history still counts.
 */
export function rosterFor(manifest: Manifest, room: string, published: string[][], members: string[]): string[][] {
  const byPlugin = new Map<string, string[]>()
  for (const [name, { plugins }] of Object.entries(manifest.agents)) {
    for (const { plugin } of plugins.filter((use) => ledgerOf(use) === room)) {
      byPlugin.set(plugin, [...(byPlugin.get(plugin) ?? []), name])
    }
  }
  const groups = [...byPlugin.values()]
  const declared = new Set(groups.flat())
  for (const old of published) {
    const kept = old.filter((name) => members.includes(name) && !declared.has(name))
    const overlap = (group: string[]): number => group.filter((name) => old.includes(name)).length
    const [heir] = groups.filter(overlap).sort((a, b) => overlap(b) - overlap(a))
    if (heir) heir.push(...kept)
    else if (kept.length > 0) groups.push(kept)
  }
  return groups.map((group) => [...new Set(group)].sort()).sort((a, b) => (a.join() < b.join() ? -1 : 1))
}
