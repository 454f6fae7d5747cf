import { setFlagsFromString } from 'node:v8'

/**
 * Left alone, V8 answers a burst by growing its heap to several times what is live, and keeps it. An agent runs for
 * weeks beside other programs, so it trades some speed for memory. This is for a whole process, so embedding leaves it out.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1')
  setFlagsFromString('--heap-growing-percent=30')
}
