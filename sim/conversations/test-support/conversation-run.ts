import { seededRandom } from '../../random.ts'
import { TestWorld } from '../../testing/world.ts'
import { asker } from './asker.ts'
import { judge } from './oracle.ts'

const STEPS = 32
const TIMEOUTS = [20_000, 60_000]
const PAUSES = [1, 1, 15, 300, 1_000, 1_000, 1_000, 4_000, 8_000]
const ROOMS = ['general', 'general', 'general', 'side']

/** Drives the real runtime through one seeded run of people's talk, lost events, crashes and deploys, and judges it. */
async function checkConversation(dialect, seed) {
  const random = seededRandom(seed)
  const pick = (items) => items[Math.floor(random() * items.length)]
  const shuffle = (items) =>
    items
      .map((item) => [random(), item])
      .sort(([a], [b]) => a - b)
      .map(([, item]) => item)
  const world = new TestWorld({ dialect, seed, chatApp: seed % 2 === 0 })
  const server = world.switch
  const [errands, said, presses, deploys, expected, blocked, diary] = [[], [], [], [], [], [], []]
  const release = { wording: 0, extras: 0, shuffle }
  const { plugin, questions, finished } = asker(errands, release)
  const bot = await world.start(plugin, { rooms: [...new Set(ROOMS)] })
  const people = ['ada', 'bob', 'cy'].map((name) => server.person(name))
  for (const room of new Set(ROOMS)) for (const person of people) person.join(room)
  const timeline = []
  server.onMessage((message) => {
    timeline.push({ ...message, order: timeline.length })
    note(`${message.room.name} ${message.id} in ${message.thread} ${message.senderName}: ${message.body}`)
  })
  const note = (text) => diary.push(`${world.clock.now() % 1e7} ${text}`)
  const posts = () => timeline.filter(({ senderName, byServer }) => senderName === 'bot' && !byServer)
  const postsOf = ({ text }) => posts().filter(({ body }) => body.startsWith(text))
  const hasPosted = (text) => posts().some(({ body }) => body === text)
  const anyThread = (room) => pick(timeline.filter((it) => it.room.name === room && !it.byServer).slice(-8))?.id

  function say(person, room, text, thread, meaning, mayBeLost = true) {
    const isLost = mayBeLost && random() < 0.2
    const disarm = isLost && server.inject('burst-loss')
    const id = person.say(room, text, { thread })
    if (disarm) disarm()
    if (isLost) note('(its event is lost)')
    const stored = timeline.find((message) => message.id === id)
    said.push({
      ...meaning,
      id,
      text,
      room,
      by: person.id,
      thread: stored.thread,
      at: stored.timestamp,
      order: stored.order,
    })
  }

  function startErrand() {
    const [command, room] = [pick(['together', 'serial', 'threaded']), pick(ROOMS)]
    let isReworded = false
    const wanted = Array.from({ length: pick([1, 1, 2, 3]) }, () => {
      // What is asked in turn builds on what was asked before it.
      isReworded = (isReworded && command === 'serial') || random() < 0.4
      const from = pick(['sender', 'sender', 'anyone', [pick(people).id]])
      const kind = pick(['text', 'choice', 'approve'])
      return { kind, from, isReworded, inThread: random() < 0.3, timeout: pick(TIMEOUTS) }
    })
    const errand = errands.push(wanted) - 1
    note(`errand ${errand}: ${JSON.stringify(wanted)}`)
    expected.push(`done ${errand}`)
    const thread = random() < 0.25 ? anyThread(room) : undefined
    say(pick(people), room, `@bot ${command} ${errand}`, thread, { isCommand: true })
  }

  /** Mostly with a recent question in mind, though not always from the right person or in the right place. */
  function answer() {
    const question = pick([...questions.values()].filter((it) => postsOf(it).length > 0).slice(-5))
    const [post] = question ? postsOf(question) : []
    const room = post?.room.name ?? pick(ROOMS)
    const person = (random() < 0.8 && people.find(({ id }) => question?.ids?.includes(id))) || pick(people)
    const thread = pick([post?.id, post?.id, post?.thread, post?.thread, undefined, anyThread(room)])
    const word = pick(['yes', 'yes', 'no', 'the blue one'])
    const listed = posts()
      .filter((it) => it.room.name === room)
      .flatMap(({ body }) => [...body.matchAll(/`(#\d+)` (Q\S+)/g)])
    const [, number, chosen] = (random() < 0.3 && pick(listed)) || []
    const words = number ? `${number} ${word}` : word
    const [to, text] = pick([
      ...Array(5).fill([undefined, words]),
      ...Array(2).fill(['bot', `@bot ${words}`]),
      ['other', pick([`@milo ${words}`, `${words} @milo`, `@milo ${words}, cc @bot`])],
    ])
    say(person, room, text, thread, { to, word, chosen })
  }

  function press() {
    const card = pick(server.cards(pick(ROOMS)).slice(-3))
    const [person, word] = [pick(people), pick(['yes', 'no'])]
    if (!card?.handle || !person.press(card.id, word === 'yes' ? 'approve' : 'deny')) return
    presses.push({ title: card.title, by: person.id, word, text: `a press of ${word}` })
    note(`${person.name} presses ${word} on ${card.title}`)
  }

  function ping(room, mayBeLost) {
    const text = `pong ${expected.length}`
    say(
      pick(people),
      room,
      `@bot ping ${expected.length}`,
      pick([undefined, anyThread(room)]),
      { isCommand: true },
      mayBeLost,
    )
    expected.push(text)
    return text
  }

  async function until(isSo, seconds) {
    for (let waited = 0; waited < seconds && !isSo(); waited++) await world.advance('1s')
    return isSo()
  }

  /** Far less time than a question stays open. */
  async function probe(room) {
    const pong = ping(room, false)
    if (!(await until(() => hasPosted(pong), 30))) blocked.push(`${room} is blocked: no "${pong}"`)
  }

  async function restart(isDeploy) {
    if (random() < 0.3) await world.clock.run(bot.process.stop())
    bot.crash()
    note('down')
    for (let count = pick([0, 1, 3]); count > 0; count--) {
      await world.advance(pick(PAUSES))
      pick([answer, answer, answer, press, startErrand])()
    }
    await world.advance(pick([...PAUSES, 25_000]))
    if (isDeploy) {
      deploys.push(world.clock.now())
      Object.assign(release, { wording: deploys.length, extras: pick([0, 1, 2]) })
    }
    note(isDeploy ? 'deployed' : 'restarted')
    await bot.launch()
  }

  function troubleAPost() {
    const fault = pick(['delay', 'drop-ack', 'drop-request'])
    note(`the next post meets ${fault}`)
    server.inject(fault, { path: '/message', delay: '2s' })
  }

  const actions = [
    ...Array(4).fill(startErrand),
    ...Array(11).fill(answer),
    press,
    troubleAPost,
    () => (random() < 0.5 ? ping(pick(ROOMS)) : probe(pick(ROOMS))),
    () => restart(false),
    () => restart(true),
  ]
  try {
    for (let step = 0; step < STEPS; step++) {
      await pick(actions)()
      await world.advance(pick(PAUSES))
    }
    for (const room of new Set(ROOMS)) await probe(room)
    await until(() => finished.size === errands.length && expected.every(hasPosted), 700)

    const asked = [...questions.values()].map((question) => ({ ...question, post: postsOf(question)[0] }))
    const { faults, counts } = judge({ questions: asked, said, presses, deploys })
    for (const { text } of asked.filter((it) => postsOf(it).length > 1)) faults.push(`${text} was posted twice`)
    for (const text of expected) {
      const { length } = posts().filter(({ body }) => body === text)
      if (length !== 1) faults.push(`"${text}" was posted ${length} times`)
    }
    if (process.env.CONVERSATION_SEED) console.log(diary.join('\n'), JSON.stringify(asked.map(({ post, ...it }) => it)))
    if (bot.failure) faults.push(`the agent stopped: ${bot.failure}`)
    return { faults: [...blocked, ...faults], counts }
  } finally {
    bot.crash()
    await world.close()
  }
}

/** CONVERSATION_SEED runs one seed alone, and prints all that happened in it. */
export async function checkConversations(dialect, runs, until = (_faults) => false) {
  const only = Number(process.env.CONVERSATION_SEED)
  const total = { faults: [], questions: 0, answers: 0, owed: 0, ambiguous: 0 }
  for (const seed of only ? [only] : Array.from({ length: runs }, (_, index) => index + 1)) {
    const { faults, counts } = await checkConversation(dialect, seed)
    total.faults.push(...faults.map((fault) => `seed ${seed}: ${fault}`))
    for (const [name, count] of Object.entries(counts)) total[name] += count
    if (until(total.faults)) break
  }
  return total
}
