// Questions in one thread have no threads of their own, so people choose between them by number.
import { withoutMention } from '../../switch/messages/mentions.ts'
import type { OpenQuestion } from './open-questions.ts'

const MOST_LISTED = 8
const LONGEST_QUOTE = 120
const NUMBERED = /^[#＃]\s?(\d+)\b[\s:.,)]*/

/** The number that a message starts with, as in `#2 yes`. */
export function numberIn(text: string): number | undefined {
  const digits = NUMBERED.exec(withoutMention(text))?.[1]
  return digits === undefined ? undefined : Number(digits)
}

/** What a message says to the question that has `number`, if it has one. */
export function choiceIn(text: string, number: number | undefined): { request: string } {
  const request = withoutMention(text)
  return { request: number !== undefined && numberIn(text) === number ? request.replace(NUMBERED, '') : request }
}

export function howToChoose(questions: OpenQuestion[]): string {
  const listed = questions.slice(-MOST_LISTED)
  const quote = (text = ''): string => {
    const line = [...text.replace(/\s+/g, ' ').replaceAll('@', '@\u200b')]
    return line.length > LONGEST_QUOTE ? `${line.slice(0, LONGEST_QUOTE).join('')}…` : line.join('')
  }
  const inThread = questions.every(({ thread }) => !thread) ? "Reply in that question's thread, or start" : 'Start'
  return [
    `That could answer more than one question, so it answered none. ${inThread} your answer with its number:`,
    ...listed.map(({ number, asker }) => `- \`#${number}\` ${quote(asker?.text)}`),
  ].join('\n')
}
