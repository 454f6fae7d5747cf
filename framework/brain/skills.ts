import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { join, relative } from 'node:path'
import { isInside } from '../base/files.ts'

const FRONT_MATTER = /^---\r?\n(.*?)\r?\n---/s

/**
 * Skills as instructions. The programs' own loaders would also run what a folder holds, so they stay off.
 * A brain that can open a skill gets its front matter and its path, and any other gets all of it.
 */
export function describeSkills(skills: string, readable: string | undefined): string {
  if (!existsSync(skills)) return ''
  const root = realpathSync(skills)
  const described = readdirSync(root)
    .sort()
    .flatMap((name) => {
      const file = join(root, name, 'SKILL.md')
      // A link could bring in a file that the turn may not read.
      if (!existsSync(file) || !isInside(root, file)) return []
      const text = readFileSync(file, 'utf8')
      const summary = FRONT_MATTER.exec(text)?.[1]
      const canOpen = readable !== undefined && isInside(readable, root)
      return `## ${name}\n\n${summary && canOpen ? `${summary}\n\nRead ${relative(readable, file)} before you use it.` : text}`
    })
  return described.length > 0 ? ['# Skills', ...described].join('\n\n') : ''
}
