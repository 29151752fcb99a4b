/** Long work in short turns. Cold starts share the event loop, and each needs several turns of its own. */
import { setImmediate as yieldToEvents } from 'node:timers/promises';

const TURN_MS = 1;

export async function forEachInTurns<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let turnEnds = performance.now() + TURN_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() < turnEnds) continue;
    await yieldToEvents();
    turnEnds = performance.now() + TURN_MS;
  }
}

export async function filterInTurns<T>(items: Iterable<T>, keep: (item: T) => boolean): Promise<T[]> {
  const kept: T[] = [];
  await forEachInTurns(items, (item) => keep(item) && kept.push(item));
  return kept;
}
