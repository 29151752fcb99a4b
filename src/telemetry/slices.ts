import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE = 500;

/** Goes through a long list without keeping the event loop, on which cold starts wait. */
export async function forEachInSlices<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % SLICE === 0) await nextTurn();
  }
}
