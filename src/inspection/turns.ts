import { setImmediate as yieldToEvents } from 'node:timers/promises';

const TURN_MS = 2;

/** Filters a long list in short turns, since cold starts wait on the same event loop. */
export async function filterInTurns<T>(items: readonly T[], keep: (item: T) => boolean): Promise<T[]> {
  const kept: T[] = [];
  let turnEnds = 0;
  for (const item of items) {
    if (performance.now() > turnEnds) {
      await yieldToEvents();
      turnEnds = performance.now() + TURN_MS;
    }
    if (keep(item)) kept.push(item);
  }
  return kept;
}
