import { Session } from 'node:inspector/promises';
import v8 from 'node:v8';

/** The collection pauses the process, so it waits until the work that follows a start is likely to be over. */
const AFTER_START_MS = 10_000;

/** V8 would let garbage grow to three times the live heap, which for a large table is most of our memory. */
export function keepHeapSmall(): void {
  v8.setFlagsFromString('--heap-growing-percent=40');
}

/**
 * A start leaves much of our memory as garbage, and an idle V8 would keep it. Unlike `gc()`, the inspector's collection
 * also compacts the heap and shrinks its young generation. The session is inside the process, and opens no port.
 */
export function collectGarbageOfStart(): void {
  setTimeout(() => {
    const session = new Session();
    session.connect();
    void session.post('HeapProfiler.collectGarbage').finally(() => session.disconnect());
  }, AFTER_START_MS).unref();
}
