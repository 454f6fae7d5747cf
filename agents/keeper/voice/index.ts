import { detectPrograms, PROGRAMS } from 'switch-agents/brain'
import type { Needs } from '../parts.ts'
import { BorrowedVoice, BRAINS } from './borrowed.ts'
import type { Voice } from './cues.ts'
import { say } from './den.ts'
import { listenForQuestions } from './hearing.ts'
import { InstructedVoice } from './instructed.ts'

export function createVoice(keeper: Needs<'agent' | 'config' | 'records' | 'lodging' | 'cue'>): Voice {
  const { brain, brainAgent } = keeper.config
  const program = brain === 'auto' ? detectPrograms()[0] : PROGRAMS.find((name) => BRAINS[name].provider === brain)
  listenForQuestions(keeper)
  if (brainAgent) return new InstructedVoice(keeper, brainAgent, program ? BRAINS[program].provider : 'other')
  if (program) return new BorrowedVoice(keeper, program)
  return { provider: 'other', mode: 'keeper', step() {}, speak: (cue, signal) => say(keeper, cue, signal) }
}
