import type { z } from 'zod'
import { SwitchAgentsError } from '../../framework/base/errors.ts'
import { type Env, interpolate, SECRET_VARIABLES } from '../env.ts'
import { type Fault, ManifestError, type Problem, problemsOf } from './faults.ts'
import { withOrigin } from './origins.ts'
import { type PlacedPlugin, pluginsOf, referenceProblems } from './references.ts'
import { type Manifest, ManifestFile } from './schema.ts'
import { Source } from './source.ts'
import { entriesOf, isTree, mapValues, merge, type Path, startsWith, type Tree, valueAt } from './tree.ts'

/** A larger document makes Switch 0.9 and 0.19 time out. */
const MAX_DOCUMENT_BYTES = 48_000

export interface ParseOptions {
  env?: Env
  /** Reads a file that the manifest names. Gives nothing if there is no such file. */
  readFile?: (path: string) => string | undefined
  /** Gives a plugin's config schema, or nothing to leave its config unchecked. It may throw if there is no such plugin. */
  configSchema?: (plugin: string) => Promise<z.ZodType | undefined>
  /**
   * Reads only what running this agent needs: other agents and the rooms are left out, with their faults.
   * Without it, variables that only a plugin's config uses may be unset, since they belong to the machine that runs it.
   */
  agent?: string
  /** The plugin for that agent, if its entry names none. */
  defaultPlugin?: string
}

/** Checks manifests, each merged over the one before, and throws all their faults at once. */
export async function parseManifest(
  files: { file: string; text: string }[],
  options: ParseOptions = {},
): Promise<Manifest> {
  const sources = sourcesOf(files)
  // The last file that has the whole path is the one whose value counts; failing that, the first that comes nearest.
  const sourceOf = (path: Path): Source =>
    sources.reduce((a, b) => (b.depthOf(path) === path.length || b.depthOf(path) > a.depthOf(path) ? b : a))
  const problems: Problem[] = []
  const unset: Path[] = []
  const variablesAt = new Map<Path, string[]>()
  const fill = (value: unknown, path: Path): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => fill(item, [...path, index]))
    if (isTree(value)) return mapValues(withoutBlanks(value, path), (child, key) => fill(child, [...path, key]))
    if (typeof value !== 'string' || !value.includes('${')) return value
    const filled = interpolate(value, options.env ?? {})
    if (filled.unset.length > 0) unset.push(path)
    if (filled.used.length > 0) variablesAt.set(path, filled.used)
    if (options.agent !== undefined || !isForRunning(path))
      problems.push(...filled.unset.map((name) => unsetProblem(name, path)))
    return isSetting(path) && sourceOf(path).isPlain(path) ? typed(filled.text) : filled.text
  }
  const merged = sources.map(contentOf).reduce(merge)
  const tree = fill(options.agent === undefined ? merged : onlyAgent(merged, options), [])
  const found = [
    ...problemsOf(ManifestFile, tree),
    ...referenceProblems(tree),
    ...readFiles(tree, options),
    ...(await pluginProblems(tree, options)),
  ]
  for (const problem of found) {
    if (problem.atKey) problems.push(problem)
    else if (!unset.some((at) => startsWith(problem.path, at)))
      problems.push(withOrigin(problem, variablesAt, options.env ?? {}))
  }
  if (problems.length > 0)
    throw new ManifestError(inOrder(problems.map((problem) => sourceOf(problem.path).fault(problem))))
  return manifestOf(tree)
}

/** The agents' names and plugins as written, with nothing checked but the YAML: enough to choose one to run. */
export function outline(files: { file: string; text: string }[]): Record<string, Tree> {
  const agents = valueAt(sourcesOf(files).map(contentOf).reduce(merge, {}), ['agents'])
  return Object.fromEntries(entriesOf(agents).map(([name, agent]) => [name, isTree(agent) ? agent : {}]))
}

/** One agent's entry as written, with the defaults that the manifest gives every agent. */
export function portableEntry(files: { file: string; text: string }[], name: string): Tree | undefined {
  const entry = outline(files)[name]
  const shared = valueAt(sourcesOf(files).map(contentOf).reduce(merge, {}), ['messageLength'])
  return entry && shared ? { ...entry, messageLength: entry.messageLength ?? shared } : entry
}

function sourcesOf(files: { file: string; text: string }[]): Source[] {
  const sources = files.map(({ file, text }) => new Source(file, text))
  const faults = sources.flatMap((source) => source.faults)
  if (faults.length > 0) throw new ManifestError(faults)
  return sources
}

/** A top-level key that starts with `x-`, or that only holds an anchor, is not part of the manifest. */
function contentOf(source: Source): unknown {
  if (!isTree(source.data)) return source.data ?? {}
  const isAside = (key: string): boolean =>
    !(key in ManifestFile.shape) && (key.startsWith('x-') || source.hasAnchor([key]))
  return Object.fromEntries(entriesOf(source.data).filter(([key]) => !isAside(key)))
}

function onlyAgent(tree: unknown, { agent = '', defaultPlugin }: ParseOptions): unknown {
  if (!isTree(tree)) return tree
  const entry = valueAt(tree, ['agents', agent])
  if (entry === undefined) return { ...tree, agents: {}, rooms: {} }
  const isBare = isTree(entry) && !entry.plugin && !entry.plugins && !entry.external
  return { ...tree, agents: { [agent]: isBare ? { ...entry, plugin: defaultPlugin } : entry }, rooms: {} }
}

/** `key:` with nothing after it leaves a setting out, and gives an agent or room an empty entry. */
function withoutBlanks(mapping: Tree, path: Path): Tree {
  if (path.length === 1) return mapValues(mapping, (entry) => entry ?? {})
  if (path.includes('config')) return mapping
  return Object.fromEntries(Object.entries(mapping).filter(([, value]) => value !== null && value !== undefined))
}

function isSetting(path: Path): boolean {
  if (path[0] === 'agents') return path[2] !== 'description' && path[2] !== 'displayName'
  return path[0] === 'messageLength' || path.at(-1) === 'exclusive'
}

function isForRunning(path: Path): boolean {
  return path[0] === 'agents' && path.slice(2).includes('config') && path.at(-1) !== 'ledger'
}

/** An unquoted `${PORT}` reads as if its value had been typed there. */
function typed(text: string): unknown {
  if (text === 'true' || text === 'false') return text === 'true'
  return /^-?\d+(\.\d+)?$/.test(text) && String(Number(text)) === text ? Number(text) : text
}

function unsetProblem(name: string, path: Path): Problem {
  if (SECRET_VARIABLES.includes(name)) return { path, message: `${name} is a secret, which a manifest may not use.` }
  const fix = `Set it, put it in .env, give a default (\${${name}:-value}), or write $\${ for a literal \${.`
  return { path, message: `the variable ${name} is not set. ${fix}` }
}

/** Replaces each `{ file }` in the rooms with that file's text. */
function readFiles(tree: unknown, { readFile }: ParseOptions): Problem[] {
  const places = entriesOf(valueAt(tree, ['rooms'])).flatMap(([name, room]) => [
    ['rooms', name, 'instructions'],
    ...entriesOf(valueAt(room, ['roles'])).map(([role]) => ['rooms', name, 'roles', role, 'instructions']),
    ...entriesOf(valueAt(room, ['documents'])).flatMap(([title]) =>
      ['instructions', 'content'].map((key) => ['rooms', name, 'documents', title, key]),
    ),
  ])
  return places.flatMap((path): Problem[] => {
    const [parent, key] = [valueAt(tree, path.slice(0, -1)), path.at(-1) ?? '']
    if (!isTree(parent)) return []
    const file = valueAt(parent, [key, 'file'])
    try {
      if (typeof file === 'string' && file) parent[key] = readFile?.(file)
    } catch (error) {
      return [{ path: [...path, 'file'], message: explained(error) }]
    }
    const text = parent[key]
    if (file && text === undefined) {
      return [{ path: [...path, 'file'], message: `there is no file ${file}. Paths start at the manifest's folder.` }]
    }
    if (file && typeof text === 'string' && text.trim() === '') {
      return [{ path: [...path, 'file'], message: `${file} is empty. To clear the text on the server, write "" here.` }]
    }
    const bytes = key === 'content' && typeof text === 'string' ? Buffer.byteLength(JSON.stringify(text)) : 0
    if (bytes <= MAX_DOCUMENT_BYTES) return []
    return [{ path, message: `expected at most ${MAX_DOCUMENT_BYTES} bytes, but found ${bytes}. Split the document.` }]
  })
}

async function pluginProblems(tree: unknown, { configSchema }: ParseOptions): Promise<Problem[]> {
  const check = async ({ plugin, config, path }: PlacedPlugin): Promise<Problem[]> => {
    try {
      const schema = await configSchema?.(plugin)
      return schema ? problemsOf(schema, config, [...path, 'config']) : []
    } catch (error) {
      return [{ path: isTree(valueAt(tree, path)) ? [...path, 'plugin'] : path, message: explained(error) }]
    }
  }
  const uses = entriesOf(valueAt(tree, ['agents'])).flatMap(([name, agent]) => pluginsOf(name, agent))
  return (await Promise.all(uses.map(check))).flat()
}

function explained(error: unknown): string {
  if (error instanceof SwitchAgentsError) return error.message
  throw error
}

function inOrder(faults: Fault[]): Fault[] {
  return faults.toSorted((a, b) => b.file.localeCompare(a.file) || a.line - b.line || a.column - b.column)
}

function manifestOf(tree: unknown): Manifest {
  const { server, messageLength, agents, rooms } = ManifestFile.parse(tree)
  return {
    server,
    agents: mapValues(agents, ({ plugin, config, plugins, ...settings }, name) => ({
      ...(messageLength && { messageLength }),
      ...settings,
      plugins: pluginsOf(name, { plugin, config, plugins }).map(({ path, ...use }) => use),
    })),
    // `readFiles` has left only text where the schema also allows a file.
    rooms: mapValues(rooms, (room) => ({ ...room, agents: [...new Set(room.agents)] })) as Manifest['rooms'],
  }
}
