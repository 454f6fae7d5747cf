// The crab's recall on synthetic memories, against a full scan.
import { createCipheriv } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as delay } from 'node:timers/promises'
import { MemoryStream } from '../../../agents/crab/memory/stream.ts'
import { unit } from '../../../agents/crab/memory/vectors.ts'
import { openSqlite } from '../../../framework/store/drivers/sqlite.ts'
import { seededRandom } from '../../random.ts'
import { type Figures, megabytes, percentile, probe } from '../harness.ts'

const DIMENSIONS = 1_536
const QUERIES = 60
const NOW = Date.UTC(2026, 0, 1)

export interface Shape {
  /** How strongly an embedding leans to one of 200 topics, and to a direction that all share. Its own noise is 1. */
  topic: number
  shared: number
  /** All have one age and one importance, so that the cosine alone decides. */
  isLevel: boolean
}

interface Question {
  embedding: number[]
  best: { id: number; score: number }[]
}

function cosine(a: Float32Array, b: number[]): number {
  let sum = 0
  for (let i = 0; i < DIMENSIONS; i++) sum += (a[i] as number) * (b[i] as number)
  return sum
}

/** Writes the memories, and scores each against every query on the way: the full scan. */
async function prepare(den: string, size: number, { topic, shared, isLevel }: Shape): Promise<void> {
  const random = seededRandom(size)
  const bell = new Float32Array(65_536).map(
    () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()),
  )
  // A cipher's stream is seeded, and far quicker than 150 million calls of `random`.
  const stream = createCipheriv('aes-128-ctr', Buffer.alloc(16, String(size)), Buffer.alloc(16))
  const noise = (): Float32Array => {
    const [bytes, values] = [stream.update(Buffer.alloc(2 * DIMENSIONS)), new Float32Array(DIMENSIONS)]
    for (let i = 0; i < DIMENSIONS; i++) values[i] = bell[bytes.readUInt16LE(2 * i)] as number
    return values
  }
  const [common, topics] = [noise(), Array.from({ length: 200 }, noise)]
  const draw = (): Float32Array => {
    const [own, centre] = [noise(), topics[Math.floor(random() * topics.length)] as Float32Array]
    for (let i = 0; i < DIMENSIONS; i++)
      own[i] = (own[i] as number) + topic * (centre[i] as number) + shared * (common[i] as number)
    return unit(own)
  }
  const questions = Array.from({ length: QUERIES }, (): Question => ({ embedding: [...draw()], best: [] }))
  const memory = await MemoryStream.open(den)
  const vectors = await memory.useEmbeddings('synthetic', DIMENSIONS)
  // One transaction, where the crab flushes each memory.
  const database = await openSqlite(join(den, 'memory.db'))
  database.exec('BEGIN')
  const insert = database.prepare("INSERT INTO memories VALUES (?, ?, 'thought', ?, ?, 0, '[]', NULL)")
  for (let id = 1; id <= size; id++) {
    const [age, importance] = isLevel ? [0, 5] : [(size - id) * 30_000, 1 + Math.floor(10 * random())]
    const vector = draw()
    insert.run([id, NOW - age, `Synthetic memory ${id}`, importance])
    vectors.set(id - 1, vector)
    for (const { embedding, best } of questions) {
      const score = Math.exp((-0.005 * age) / 3_600_000) + importance / 10 + cosine(vector, embedding)
      if (score <= (best[2]?.score ?? 0)) continue
      best.push({ id, score })
      best.sort((a, b) => b.score - a.score).splice(3)
    }
  }
  database.exec('COMMIT')
  database.close()
  memory.close()
  writeFileSync(join(den, 'questions.json'), JSON.stringify(questions))
}

/** Runs in a new process, so that memory and start-up are those of a restart. */
async function measure(den: string): Promise<Figures> {
  const questions: Question[] = JSON.parse(readFileSync(join(den, 'questions.json'), 'utf8'))
  const [rss, opened] = [process.memoryUsage.rss(), performance.now()]
  const memory = await MemoryStream.open(den)
  await memory.useEmbeddings('synthetic', DIMENSIONS)
  const start = performance.now() - opened
  const stalls = monitorEventLoopDelay({ resolution: 1 })
  const times: number[] = []
  let agreed = 0
  stalls.enable()
  for (const { embedding, best } of questions) {
    await delay(5)
    const began = performance.now()
    const found = await memory.recall({ text: '', embedding, now: NOW })
    times.push(performance.now() - began)
    agreed += found.filter(({ id }) => best.some((wanted) => wanted.id === id)).length
  }
  return {
    'median, ms': percentile(times, 0.5),
    'slowest, ms': percentile(times, 1),
    'longest stall, ms': stalls.max / 1e6,
    'agrees with a full scan, %': (100 * agreed) / (3 * QUERIES),
    'resident added, MB': megabytes(process.memoryUsage.rss() - rss),
    'start, ms': start,
  }
}

probe(({ den, size, shape }: { den: string; size: number; shape?: Shape }) =>
  shape ? prepare(den, size, shape).then(() => ({})) : measure(den),
)
