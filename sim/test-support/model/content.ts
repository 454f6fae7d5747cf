import { z } from 'zod'

export const Content = z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]).nullish()

export function textOf(content: z.output<typeof Content>): string {
  return Array.isArray(content) ? content.flatMap(({ text }) => text ?? []).join('\n') : (content ?? '')
}
