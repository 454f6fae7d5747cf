import type { Env } from '../env.ts'
import type { Problem } from './faults.ts'
import { type Path, startsWith } from './tree.ts'

// A shorter value would blank ordinary words and figures.
const SHORTEST_HIDDEN = 4

/** Names the variables behind a wrong value, and hides what they hold, which may be a secret. */
export function withOrigin(problem: Problem, variablesAt: Map<Path, string[]>, env: Env): Problem {
  // A plugin's rule for a whole mapping can quote any value in it.
  const places = [...variablesAt].filter(([path]) => startsWith(path, problem.path))
  const lengthOf = (name: string): number => env[name]?.length ?? 0
  const quotable = places.flatMap(([, names]) => names).filter((name) => lengthOf(name) >= SHORTEST_HIDDEN)
  const own = places.find(([path]) => path.length === problem.path.length)?.[1]
  let { message } = problem
  if (own)
    message = message
      .replace(/found -?[\d.]+\.$/, 'found a number.')
      .replace(/found (true|false)\.$/, 'found a yes-or-no value.')
  for (const name of quotable.sort((a, b) => lengthOf(b) - lengthOf(a))) {
    const value = env[name] as string
    if (value === 'true' || value === 'false') continue
    for (const form of [value, JSON.stringify(value).slice(1, -1)])
      message = message.replaceAll(form, () => `\${${name}}`)
  }
  return { ...problem, message: own ? `${message} The value comes from ${own.join(' and ')}.` : message }
}
