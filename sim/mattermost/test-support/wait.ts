import { expect, vi } from 'vitest'

const PATIENCE = { timeout: 60_000, interval: 25 }

export const eventually = <T>(read: () => T) => expect.poll(read, PATIENCE)

/** Unlike `eventually`, it also works in a hook. */
export const until = (isSo: () => unknown): Promise<unknown> => vi.waitUntil(isSo, PATIENCE)
