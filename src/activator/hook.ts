import { CALLER_HEADERS, HEADERS, type AttemptFailure } from '../contract/headers.js';
import { METADATA, NODE_ATTRIBUTE } from '../contract/metadata.js';
import { poolKeyOf } from '../fission/admission.js';
import { keyOf } from '../fission/objects.js';
import { headersOf, onLeave, type ProcessingRequest, type ProcessingStream } from '../xds/processing.js';
import type { Activator } from './activator.js';
import type { Arrival, FailedAttempt } from './held-request.js';
import { readRefusal, type HookAnswers } from './hook-answers.js';

const MOST_CALLER_HEADER_BYTES = 2048;

/** For each handshake that a pod has yet to answer, by retry id: the function that ends its hook stream. */
const handshakes = new Map<string, () => void>();

/**
 * The ext_proc service that Envoy calls on a miss. It sees a request's headers, never its body. The stream
 * stays open after the answer, because its end is how the activator learns that the request is over. The stream
 * of a WebSocket handshake ends earlier, when Envoy tells on a second stream that the pod has answered.
 * Requests wait for `adopted`, which settles once the activator has taken over the clusters that Envoy already had.
 */
export function serveHook(
  stream: ProcessingStream,
  answers: HookAnswers,
  activator: Activator,
  adopted: Promise<unknown>,
): void {
  let open = true;
  let leave: (() => void) | undefined;
  let handshakeId = '';
  const close = (): void => {
    if (!open) return;
    open = false;
    handshakes.delete(handshakeId);
    leave?.();
    stream.end();
  };
  const hold = (arrival: Arrival): void => {
    if (!open) return;
    const since = performance.now();
    leave = activator.arrive(arrival, {
      grant(grant, retryId) {
        if (grant.to === 'sockets') {
          handshakeId = retryId;
          handshakes.set(retryId, close);
        }
        stream.write(answers.granting({ grant, retryId, heldMs: performance.now() - since }));
      },
      refuse: (refusal) => stream.write(answers.refusing({ ...refusal, heldMs: performance.now() - since })),
    });
  };
  onLeave(stream, close);
  stream.on('data', (request: ProcessingRequest) => {
    const headers = request.request_headers && headersOf(request.request_headers);
    const refusal = headers?.get(HEADERS.hookRefusal);
    if (!headers) {
      const notes = request.metadata_context?.filter_metadata[METADATA.hook];
      handshakes.get(notes?.fields.retry_id?.stringValue ?? '')?.();
      close();
    } else if (refusal) {
      stream.write(answers.refusing(readRefusal(refusal)));
    } else if (headers.get(HEADERS.failure) === ('reset' satisfies AttemptFailure)) {
      // The request must not be sent again. Envoy answers it with an error as soon as the stream ends.
      activator.noteFailure(failedAttempt(headers));
      close();
    } else {
      void adopted.then(() => hold(arrivalOf(request, headers)));
    }
  });
}

/** One caller's headers go with a call that serves the whole queue, so they must not make the executor refuse it. */
function callerHeaders(headers: Map<string, string>): Record<string, string> {
  const passed: Record<string, string> = {};
  let bytesLeft = MOST_CALLER_HEADER_BYTES;
  for (const name of CALLER_HEADERS) {
    const value = headers.get(name);
    if (value === undefined || value.length > bytesLeft || /[^ -~]/.test(value)) continue;
    passed[name] = value;
    bytesLeft -= value.length;
  }
  return passed;
}

/** `repeatable` and `reset` both mean that the pod closed the connection, and both become the cause `reset`. */
const CAUSES: Partial<Record<AttemptFailure, FailedAttempt['cause']>> = {
  unsent: 'dial',
  refused: 'refused',
};

function failedAttempt(headers: Map<string, string>): FailedAttempt {
  return {
    cause: CAUSES[headers.get(HEADERS.failure) as AttemptFailure] ?? 'reset',
    cluster: headers.get(HEADERS.failedCluster) ?? '',
    host: headers.get(HEADERS.failedHosts) ?? '',
  };
}

function arrivalOf({ attributes }: ProcessingRequest, headers: Map<string, string>): Arrival {
  const key = keyOf(headers.get(HEADERS.functionNamespace) ?? '', headers.get(HEADERS.functionName) ?? '');
  return {
    poolKey: poolKeyOf({ key, version: headers.get(HEADERS.functionVersion) }),
    envoy: attributes['envoy.filters.http.ext_proc']?.fields[NODE_ATTRIBUTE]?.stringValue ?? '',
    isWebSocket: headers.has('upgrade'),
    headers: callerHeaders(headers),
    retryId: headers.get(HEADERS.retryId),
    failed: headers.has(HEADERS.failure) ? failedAttempt(headers) : undefined,
  };
}
