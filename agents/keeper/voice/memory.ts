import type { Line } from '../lines.ts'
import { ofType } from '../story/book.ts'
import type { Story } from '../story/story.ts'
import { REMEMBERED } from '../story/thinning.ts'
import { ownVisitIn } from '../story/visits.ts'
import { iso } from '../time.ts'

/** What every brain is told of the past, oldest first. Friends are named by host id. */
export interface Memory {
  stops: { host: string; place: string; brain: string; arrived: string; left: string }[]
  favors: { from: string; text: string }[]
  heard: { host: string; from: string; text: string }[]
}

export function memoryOf({ visits, errands }: Story, lines: readonly Line[]): Memory {
  const ownVisit = ownVisitIn(visits)
  const heard = ofType(lines, 'WORDS_HEARD').flatMap((line) => {
    const visit = ownVisit(line)
    return visit ? { host: visit.host, from: line.data.from, text: line.data.text } : []
  })
  return {
    stops: visits.slice(-REMEMBERED.stops).map(({ host, city, brain, arrivedAt, departure }) => ({
      host,
      place: city,
      brain,
      arrived: iso(arrivedAt),
      left: departure,
    })),
    favors: errands.slice(-REMEMBERED.favors).map(({ leftOn, text }) => ({ from: leftOn.host, text })),
    heard: heard.slice(-REMEMBERED.heard),
  }
}
