import { defusePings } from 'switch-agents'

const escaped = (text: string): string =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)

/** A schema can turn an input into these, and JSON would hide what they hold. */
function visible(_: string, value: unknown): unknown {
  if (value instanceof Map || value instanceof Set) return [...value]
  return typeof value === 'bigint' || value instanceof RegExp ? `${value}` : value
}

/** A tool's input for an approval: exact JSON, in which nothing is invisible, ends the code block or pings the room. */
export function forApproval(input: unknown): string {
  const json = (JSON.stringify(input, visible) ?? 'null').replace(
    /[`\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu,
    escaped,
  )
  return `\`\`\`\n${defusePings(json).replace(/(.)\u200b/g, (_, sign) => escaped(sign))}\n\`\`\``
}

// Some servers read these in any text as the marks with which their model's turns begin and end.
const TURN_MARKS = /<(?=[|｜]|\/?(s|<SYS>|(start|end)_of_turn)>)|\[(?=\/?(INST|SYSTEM_PROMPT)\])|[\u0085\u2028\u2029]/g

/** What others wrote, for a model: one line of JSON, which nothing in it can end. */
export function forModel(fields: object): string {
  return JSON.stringify(fields).replace(TURN_MARKS, escaped)
}
