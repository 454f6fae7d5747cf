import type { z } from 'zod'
import { expectationIn } from '../../base/expectation.ts'
import { choicesOf, choose, elementOf, isProse, kindOf, toBoolean, toValue } from './fields.ts'
import { endsFlags, type Flag, isDashes, isHelp, readFlag, unknownFlag } from './flags.ts'
import { fold, narrow, spelling, withoutStop } from './keyboards.ts'
import { splitWords, type Word } from './words.ts'

/** A problem is a sentence for the person who typed the arguments. */
type Refusal = { problem: string } | { help: true }
type Field = [key: string, schema: z.ZodType]

const expectation = expectationIn({ number: 'a number', int: 'a whole number', boolean: 'yes or no' })
const flagIn = (word: Word): Flag | undefined => (word.isQuoted ? undefined : readFlag(word.text))

/** Reads a command's arguments. One without a schema may be followed by prose, but not by flags. */
export function parseArguments(schema: z.ZodObject | undefined, text: string): { args: unknown } | Refusal {
  const words = splitWords(text)
  if (!schema) return refusalOfProse(words) ?? { args: {} }
  const reader = new ArgumentReader(Object.entries(schema.shape), text, words)
  const refusal = reader.takeFlags() ?? reader.takeTheRest()
  if (refusal) return refusal
  const values = Object.fromEntries(reader.values)
  const parsed = schema.safeParse(values, { error: expectation })
  if (parsed.success) return { args: parsed.data }
  const faults = parsed.error.issues.map(({ path: [key], message }) =>
    key === undefined ? message : key in values ? `${String(key)}: ${message}` : `${String(key)} is missing`,
  )
  return { problem: [...new Set(faults)].join('; ') }
}

function refusalOfProse(words: Word[]): Refusal | undefined {
  const flags = words.flatMap((word) => flagIn(word) ?? [])
  const [only, second] = words.filter(({ text }) => !isDashes(text))
  if (flags.some(isHelp) || (only && !second && withoutStop(fold(only.text)) === 'help')) return { help: true }
  return flags[0] && { problem: unknownFlag(flags[0], []) }
}

/** Gives each word to a field: flags by their names, and then the others in order. */
class ArgumentReader {
  readonly values = new Map<string, unknown>()
  readonly #loose: Word[] = []
  /** The loose words that come straight after a flag. */
  readonly #afterFlag = new Set<Word | undefined>()
  #next = 0

  constructor(
    private readonly fields: Field[],
    private readonly text: string,
    private readonly words: Word[],
  ) {}

  takeFlags(): Refusal | undefined {
    let areFlagsOver = false
    for (let word = this.#take(); word; word = this.#take()) {
      if (areFlagsOver || word.isQuoted || this.#isChoice(word)) {
        this.#loose.push(word)
        continue
      }
      const flag = readFlag(word.text)
      const refusal = flag ? this.#takeFlag(flag, word) : this.#refusalOfSplitFlag(word)
      if (refusal) return refusal
      if (flag) this.#afterFlag.add(this.words[this.#next])
      else if (endsFlags(word.text) && !this.#isInText) areFlagsOver = true
      else this.#loose.push(word)
    }
    return undefined
  }

  takeTheRest(): Refusal | undefined {
    const loose = this.#loose
    const open = this.#open
    for (const [index, [key, schema]] of open.entries()) {
      const [first] = loose
      if (!first) break
      const isLastText = index === open.length - 1 && kindOf(schema) === 'string'
      if (kindOf(schema) === 'array') {
        const items = loose.splice(0).map((word) => this.#valueOf(elementOf(schema), word))
        this.values.set(key, items)
      } else if (isLastText && loose.length > 1) this.values.set(key, this.#asTyped(loose.splice(0)))
      else {
        this.values.set(key, this.#valueOf(schema, first, isLastText && isProse(schema)))
        loose.shift()
      }
    }
    return loose.length > 0 ? { problem: 'there are too many arguments' } : undefined
  }

  #takeFlag(flag: Flag, word: Word): Refusal | undefined {
    const named = this.#fieldNamed(flag.name)
    const field = named ?? this.#negated(flag)
    if (!field) {
      const keys = this.fields.map(([key]) => key)
      return isHelp(flag) ? { help: true } : { problem: unknownFlag(flag, keys) }
    }
    const [key, schema] = field
    const following = this.words[this.#next]
    if (flag.value !== undefined) {
      const isQuoted = word.end - word.start > word.text.length
      return this.#set(field, { ...word, text: flag.value, isQuoted })
    }
    if (kindOf(schema) !== 'boolean') {
      if (!following || flagIn(following)) return { problem: `--${key} needs a value` }
      this.#next++
      return this.#set(field, following)
    }
    if (following && this.#mayBeSetting(following)) return { problem: `write \`--${key}=yes\` or \`--${key}=no\`` }
    return this.#set(field, { ...word, text: String(field === named) })
  }

  #set([key, schema]: Field, word: Word): Refusal | undefined {
    const earlier = this.values.get(key)
    if (kindOf(schema) === 'array') {
      const items = (earlier ?? []) as unknown[]
      items.push(this.#valueOf(elementOf(schema), word))
      this.values.set(key, items)
      return undefined
    }
    const value = this.#valueOf(schema, word, this.fields.findLast(isPositional)?.[0] === key && isProse(schema))
    this.values.set(key, value)
    return earlier === undefined || earlier === value ? undefined : { problem: `--${key} is given twice` }
  }

  /** `--force no` would otherwise force, and take "no" for text. */
  #mayBeSetting(word: Word): boolean {
    if (word.isQuoted || toBoolean(word.text) === undefined) return false
    if (this.fields.some(([, schema]) => choose(schema, word.text) !== undefined)) return false
    return word === this.words.at(-1) || /^(true|false)/.test(fold(word.text)) || !this.#endsInText
  }

  /** Keyboards put a space after a dash, as in `— dry-run`. */
  #refusalOfSplitFlag(word: Word): Refusal | undefined {
    const following = this.words[this.#next]
    if (!isDashes(word.text) || !following || following.isQuoted) return undefined
    const name = withoutStop(narrow(following.text))
    const [key, schema] = this.#fieldNamed(name) ?? []
    if (schema && kindOf(schema) === 'boolean') return { problem: `write \`--${key}\` without a space` }
    return fold(name) === 'help' && following === this.words.at(-1) ? { help: true } : undefined
  }

  #valueOf(schema: z.ZodType, word: Word, keepsTyping = false): unknown {
    const { text } = word
    if (word.isQuoted || choicesOf(schema).length > 0) return toValue(schema, [text])
    const plain = narrow(text)
    if (keepsTyping) return toValue(schema, [text, withoutStop(plain)])
    const endsMessage = word.end === this.words.at(-1)?.end
    return toValue(schema, [endsMessage ? plain.replace(/(?<=[\p{L}\p{M}\p{N}])[.。।۔]$/u, '') : plain, text])
  }

  /** With its line breaks and quotes, less any flags that stood in between. */
  #asTyped(words: Word[]): string {
    const pieces = words.map((word, index) => {
      const before = words[index - 1]
      if (before && !this.#afterFlag.has(word)) return this.text.slice(before.end, word.end)
      return (before ? ' ' : '') + this.text.slice(word.start, word.end)
    })
    return pieces.join('')
  }

  #fieldNamed(name: string): Field | undefined {
    const spelt = spelling(name)
    return this.fields.find(([key]) => key === name) ?? this.fields.find(([key]) => spelling(key) === spelt)
  }

  /** `--no-force` */
  #negated({ name, value }: Flag): Field | undefined {
    const field = value === undefined && /^no\P{L}/iu.test(name) ? this.#fieldNamed(name.slice(3)) : undefined
    return field && !isPositional(field) ? field : undefined
  }

  /** An enum may list a value that looks like a flag. */
  #isChoice({ text }: Word): boolean {
    return text.startsWith('-') && this.fields.some(([, schema]) => choicesOf(schema).includes(text))
  }

  #take(): Word | undefined {
    return this.words[this.#next++]
  }

  get #open(): Field[] {
    return this.fields.filter((field) => isPositional(field) && !this.values.has(field[0]))
  }

  get #endsInText(): boolean {
    const last = this.#open.at(-1)
    return last !== undefined && kindOf(last[1]) === 'string'
  }

  /** Once the last text has begun, a dash is a part of it. */
  get #isInText(): boolean {
    return this.#endsInText && this.#loose.length >= this.#open.length
  }
}

function isPositional([, schema]: Field): boolean {
  return kindOf(schema) !== 'boolean'
}
