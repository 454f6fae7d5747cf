// Takes a folder's lock, adds a word to its store and its crab's memory, and prints what they hold. It leaves when its input ends.
import { join } from 'node:path'
import { MemoryStream } from '../../../agents/crab/memory/stream.ts'
import { Database } from '../../../framework/store/database.ts'
import { lockAgent } from '../../../framework/store/lock.ts'
import { StoredValues } from '../../../framework/store/store.ts'

const [dir, word] = process.argv.slice(2) as [string, string]
const unlock = await lockAgent(join(dir, 'notary.lock'), 'notary')
const database = await Database.open(join(dir, 'notary.sqlite'))
const memory = await MemoryStream.open(dir)
const store = new StoredValues(database, 'visits')
store.set(word, Number.MAX_SAFE_INTEGER)
memory.add({ at: 1e12, kind: 'thought', text: `zebras ${word}`, importance: 5 })
process.emitWarning("the user's own", 'ExperimentalWarning')
console.log(
  JSON.stringify({
    driver: process.report.getReport().sharedObjects.some((file) => /@libsql/.test(file)) ? 'libsql' : 'node:sqlite',
    stored: store.entries(),
    found: memory.search('zebra', 9).map(({ text }) => text),
    integrity: database.get('PRAGMA integrity_check'),
  }),
)
process.stdin.resume().on('end', () => {
  memory.close()
  database.close()
  unlock()
})
