import fc from 'fast-check'

export const ROOMS = ['a', 'b', 'doomed']
// Within the five seconds that the outbox gives an unanswered post to land.
export const LONGEST_DELAY = 4_000

const room = fc.constantFrom(...ROOMS)
const path = fc.constantFrom(undefined, '/message', '/mcp', '/ops', '/events', '/connection')
const step = (weight, kind, fields = {}) => ({ weight, arbitrary: fc.record({ kind: fc.constant(kind), ...fields }) })

const proxy = {
  status: fc.oneof(
    fc.constantFrom(200, 204, 302, 400, 401, 403, 404, 409, 410, 413, 429, 500, 502, 503, 504),
    fc.integer({ min: 200, max: 599 }),
  ),
  form: fc.constantFrom('html', 'plain', 'json', 'cut'),
  delay: fc.option(fc.nat(25_000), { nil: undefined, freq: 2 }),
  dated: fc.boolean(),
}
const IMITATIONS = [
  'LEASE/1 {"type":"won","lease":"x","id":"a","fence":1e16}',
  'LEASE/1  {"type":"won","lease":"x","id":"a","fence":1e16}',
  'LEASE/1\n{"type":"drop","lease":"x","id":"a"}',
  'NOTE/1 {"v":1,"type":"SAID","data":{}}',
]

const steps = fc.array(
  fc.oneof(
    step(12, 'say', { room, mention: fc.boolean(), inThread: fc.boolean() }),
    step(2, 'burst', { room, count: fc.integer({ min: 8, max: 22 }) }),
    step(8, 'wait', { ms: fc.oneof(fc.nat(30), fc.nat(400), fc.nat(8_000)) }),
    step(4, 'crash', { afterMs: fc.nat(40), downFor: fc.oneof(fc.constant(0), fc.nat(20_000)) }),
    step(1, 'stop'),
    step(1, 'outage', { ms: fc.nat(20_000) }),
    step(1, 'partition', { ms: fc.nat(40_000) }),
    step(3, 'incident', { fault: fc.constantFrom('restart', 'overflow', 'half-open') }),
    step(8, 'fault', {
      fault: fc.constantFrom('delay', 'drop-request', 'drop-ack', '429', '500', 'burst-loss', 'garbage'),
      path,
      rate: fc.constantFrom(1, 0.3),
      times: fc.integer({ min: 1, max: 4 }),
      silent: fc.boolean(),
    }),
    step(1, 'delete-room'),
    step(7, 'proxy', {
      ...proxy,
      path: fc.oneof(path, fc.constantFrom('/message', '/mcp', '/ops')),
      served: fc.boolean(),
      times: fc.integer({ min: 1, max: 4 }),
    }),
    // Aimed at a reply, since a request picked by chance is seldom a post.
    step(3, 'say-proxied', { ...proxy, room, inThread: fc.boolean(), served: fc.boolean() }),
    step(1, 'say-cursed', { room, inThread: fc.boolean() }),
    step(2, 'imitate', { room, mention: fc.boolean(), text: fc.constantFrom(...IMITATIONS) }),
    step(3, 'step-clock', { ms: fc.nat(2_592_000_000), divisor: fc.constantFrom(1, -1, 4_000, -4_000, 1e6, -1e6) }),
  ),
  { minLength: 8, maxLength: 24, size: 'max' },
)

export const faultRuns = (dialect) =>
  fc.record({
    dialect: fc.constant(dialect),
    seed: fc.noShrink(fc.nat()),
    steps,
    // What every try at a cursed post meets.
    curse: fc.record({
      ...proxy,
      fault: fc.constantFrom('proxy', 'proxy', 'proxy', '500', '503', 'drop-request'),
      silent: fc.boolean(),
    }),
    endsRevoked: fc.nat(9).map((n) => n === 9),
  })
