import type { ServerHttp2Session } from 'node:http2';

// Node allows a burst of 1,000 resets and then 33 a second. These stay below that.
const CANCELLATIONS_PER_PERIOD = 400;
const PERIOD_MS = 15_000;

/**
 * Node's HTTP/2 fails a connection, and every stream on it, when the client cancels many streams quickly;
 * Node 20 has no option for it. A connection that is draining is exempt, so this sends a graceful GOAWAY
 * just in time: open streams carry on, and the client puts new ones on a new connection.
 */
export function surviveMassCancellation(session: ServerHttp2Session): void {
  let periodEnd = 0;
  let cancellations = 0;
  let isDraining = false;
  const count = (): void => {
    if (isDraining || session.destroyed) return;
    if (performance.now() > periodEnd) {
      periodEnd = performance.now() + PERIOD_MS;
      cancellations = 0;
    }
    isDraining = ++cancellations >= CANCELLATIONS_PER_PERIOD;
    if (isDraining) session.goaway();
  };
  // Unlike `close`, `aborted` is emitted before Node reads the next frame, so the GOAWAY is not too late.
  session.on('stream', (stream) => stream.once('aborted', count));
}
