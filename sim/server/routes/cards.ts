import { ActivityReport, recordActivity } from '../activity.ts'
import {
  type Card,
  CardId,
  CardRefusal,
  CardRequest,
  findCard,
  hasOutcome,
  isoTime,
  openCard,
  owedTo,
} from '../cards.ts'
import { json, validate } from '../wire.ts'
import { type Call, onlyWith, type Route, route } from './route.ts'

function view({ session, request, state, answer, deliveredAt }: Card): object {
  return {
    sessionId: session,
    requestId: request.request_id,
    kind: request.kind,
    state,
    answer: answer?.option ?? null,
    answers: null,
    answeredBy: answer?.by ?? null,
    answeredAt: isoTime(answer?.at),
    expiresAt: isoTime(request.expires_at),
    deliveredAt: isoTime(deliveredAt),
  }
}

function sessionRoute(path: string, act: (call: Call, session: string) => object): Route {
  return route(`POST /agent-sessions/:session${path}`, (call) => {
    // Switch decodes a path before it routes it.
    if (/%2f/i.test(call.path)) return json({ detail: 'Not Found' }, 404)
    try {
      return json(act(call, validate(CardId, call.param('session'), 'path')))
    } catch (error) {
      if (!(error instanceof CardRefusal)) throw error
      return json({ code: error.code, message: error.message }, error.status)
    }
  })
}

function cardRoute(path: string, act: (call: Call, session: string) => Card): Route {
  return sessionRoute(`/approvals${path}`, (call, session) => view(act(call, session)))
}

function named(call: Call, session: string): Card {
  const card = findCard(call.world, call.agent, session, call.param('request'))
  if (!card) throw new CardRefusal(404, 'NOT_FOUND', `Request not found: ${call.param('request')}`)
  return card
}

export const cardRoutes = onlyWith(
  'cards',
  sessionRoute('/activity', (call, session) => ({
    recorded: recordActivity(call.world, call.agent, session, call.body(ActivityReport)),
  })),
  cardRoute('', (call, session) => openCard(call.world, call.agent, session, call.body(CardRequest))),
  cardRoute('/:request/close', (call, session) => {
    const card = named(call, session)
    if (card.state === 'open') card.state = 'closed'
    return card
  }),
  cardRoute('/:request/delivered', (call, session) => {
    const card = named(call, session)
    if (!hasOutcome(card)) {
      throw new CardRefusal(409, 'REQUEST_OPEN', `Request ${card.request.request_id} is ${card.state}.`)
    }
    card.deliveredAt ??= call.world.clock.now()
    return card
  }),
  route('GET /agent-sessions/approvals/outcomes', ({ world, agent }) => json(owedTo(world, agent).map(view))),
)
