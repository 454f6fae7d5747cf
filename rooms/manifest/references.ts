// Checks that span entries. They work on the raw tree, so they still report when the schema has faults too.
import { type Problem, suggest } from './faults.ts'
import type { PluginUse } from './schema.ts'
import { entriesOf, isTree, type Path, valueAt } from './tree.ts'

/** A plugin as an agent's entry names it. `path` leads to the mapping that holds its `plugin` and `config`. */
export interface PlacedPlugin extends PluginUse {
  path: Path
}

export function pluginsOf(name: string, agent: unknown): PlacedPlugin[] {
  const list = valueAt(agent, ['plugins'])
  const path = ['agents', name]
  const entries = Array.isArray(list)
    ? list.map((entry, index) => ({
        entry: isTree(entry) ? entry : { plugin: entry },
        path: [...path, 'plugins', index],
      }))
    : [{ entry: agent, path }]
  return entries.flatMap(({ entry, path }) => {
    const [plugin, config] = [valueAt(entry, ['plugin']), valueAt(entry, ['config'])]
    return typeof plugin === 'string' && plugin ? [{ plugin, config: isTree(config) ? config : {}, path }] : []
  })
}

export function referenceProblems(tree: unknown): Problem[] {
  const agents = entriesOf(valueAt(tree, ['agents']))
  const names = agents.map(([name]) => name)
  return [
    ...agents.flatMap(([name, agent]) => agentProblems(name, agent)),
    ...entriesOf(valueAt(tree, ['rooms'])).flatMap(([name, room]) => roomProblems(name, room, names)),
  ]
}

function agentProblems(name: string, agent: unknown): Problem[] {
  const has = (key: string): boolean => valueAt(agent, [key]) !== undefined
  const problem = (key: string, message: string): Problem[] => [{ path: ['agents', name, key], atKey: true, message }]
  if (valueAt(agent, ['external']) === true && (has('plugin') || has('plugins'))) {
    return problem('external', 'an external agent runs elsewhere. Remove this or its plugin.')
  }
  const look = ['displayName', 'icon'].find(has)
  if (look && valueAt(agent, ['external']) === true) {
    return problem(look, 'an external agent gets this where it was made. Remove it here.')
  }
  if (has('plugin') && has('plugins')) return problem('plugins', 'expected "plugin" or "plugins". Remove one.')
  if (has('plugins') && has('config')) {
    return problem('config', 'with "plugins", each has its own. Write "- { plugin: name, config: … }".')
  }
  return pluginsOf(name, agent)
    .filter(({ plugin }, index, all) => all.findIndex((other) => other.plugin === plugin) < index)
    .map(({ path }) => ({ path, message: 'this plugin is listed twice. Remove one.' }))
}

function roomProblems(name: string, room: unknown, declared: string[]): Problem[] {
  const members = valueAt(room, ['agents'])
  const problems = (Array.isArray(members) ? members : []).flatMap((member, index): Problem[] => {
    if (typeof member !== 'string' || declared.includes(member)) return []
    const fix = `${suggest(member, declared)} Declare one that is made elsewhere with "external: true".`
    return [{ path: ['rooms', name, 'agents', index], message: `"${member}" is not under "agents". ${fix}` }]
  })
  const users = valueAt(room, ['users'])
  if (Array.isArray(users) && users.length > 0 && valueAt(room, ['bridge']) === undefined) {
    const message = 'people join through a chat app. Add "bridge: default" to this room.'
    problems.push({ path: ['rooms', name, 'users'], atKey: true, message })
  }
  return problems
}
