/**
 * Envoy retries a failed attempt at a pod once, on a cluster that leads to a holding listener, and an upstream filter tells
 * that listener the cause. Only some causes lead to another attempt. A body beyond the retry buffer is not retried.
 */
import { HEADERS, type AttemptFailure } from '../contract/headers.js';
import { METADATA, TIMER_METADATA } from '../contract/metadata.js';
import type { Metadata } from '../generated/envoy/config/core/v3/Metadata.js';
import type { TypedExtensionConfig } from '../generated/envoy/config/core/v3/TypedExtensionConfig.js';
import type { RetryPolicy } from '../generated/envoy/config/route/v3/RetryPolicy.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { firstCase, type Case } from './cel.js';
import { duration, extension, setHeader, textStruct } from './values.js';

/** After a reset or a failed dial, Envoy retries once. The composite cluster sends that retry to a holding listener. */
export const RETRY_VIA_HOOK: RetryPolicy = {
  retry_on: 'reset',
  num_retries: { value: 1 },
  retry_back_off: { base_interval: duration(1) },
};

/**
 * For pods that speak HTTP/2. Only the retry policy can tell a refused stream from one that was reset later, so it
 * retries nothing that the pod may have seen.
 */
export const RETRY_UNREAD: RetryPolicy = {
  ...RETRY_VIA_HOOK,
  retry_on: 'refused-stream,reset-before-request',
};

/**
 * Envoy's timers count from the start of its loop's turn. In a burst a turn is long, so a timer can fire well before the
 * request's duration has reached the timeout. A failure this close to the timeout is taken for it.
 */
const slackMs = (timeoutMs: number): number => Math.min(timeoutMs / 5, 1000);

/** The metadata by which a retry learns which pod's cluster has failed, and its timeout. A timeout of 0 means none. */
export function attemptMetadata(cluster: string, timeoutSeconds: number, protocol = 'http1'): Metadata {
  const timeoutMs = timeoutSeconds * 1000;
  const timeout = timeoutMs > 0 ? Math.floor(timeoutMs - slackMs(timeoutMs)) : Number.MAX_SAFE_INTEGER;
  const fields = textStruct([
    ['cluster', cluster],
    ['timeout_ms', String(timeout)],
    ['protocol', protocol],
  ]);
  return { filter_metadata: { [METADATA.hook]: fields } };
}

const SCRATCH = { sent: 'sent', received: 'received', elapsed: 'elapsed', held: 'held' };
const scratchHeader = (name: string): string => `${HEADERS.failure}-${name}`;
const number = (name: string): string => `int(request.headers['${scratchHeader(name)}'])`;
const ofCluster = (key: string): string => `xds.cluster_metadata.filter_metadata.${METADATA.hook}.${key}`;

/** The requests that Go's HTTP client would send again after their connection has closed without an answer. */
const IS_REPEATABLE = `request.size == 0 && !('upgrade' in request.headers) && (
  request.method in ['GET', 'HEAD', 'OPTIONS', 'TRACE']
  || 'idempotency-key' in request.headers || 'x-idempotency-key' in request.headers)`;

/** Envoy sets this on a retry, to say whether the retry policy's own timer ended the first attempt. */
export const IS_TIMEOUT_RETRY = 'x-envoy-is-timeout-retry';

const CAUSES: [condition: string, failure: AttemptFailure][] = [
  [`${number(SCRATCH.sent)} == 0`, 'unsent'],
  [`${ofCluster('protocol')} == 'h2c'`, 'refused'],
  [`${number(SCRATCH.elapsed)} - ${number(SCRATCH.held)} >= int(${ofCluster('timeout_ms')})`, 'timeout'],
  [`${number(SCRATCH.received)} > 0`, 'malformed'],
  [IS_REPEATABLE.replace(/\s+/g, ' '), 'repeatable'],
];

const RETRY_ID = `%DYNAMIC_METADATA(${METADATA.hook}:retry_id)%`;
const IDLE_TIMEOUT = `%METADATA(ROUTE:${TIMER_METADATA}:stream_idle)%`;

/**
 * An upstream filter of `miss`, which there takes the place of `attemptFilter`. It gives a request the id by which the hook
 * recognises it if it misses again, and passes on the route's idle timeout.
 */
export function retryIdFilter(): HttpFilter {
  return extension('fission.retry-id', 'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation', {
    mutations: {
      request_mutations: [
        { append: setHeader(HEADERS.retryId, RETRY_ID) },
        { append: setHeader(HEADERS.idleTimeout, IDLE_TIMEOUT) },
      ],
    },
  });
}

/** Only a retry has this header. The route removes it from the first attempt, and Envoy sets it again for the second. */
export const ATTEMPT_COUNT = 'x-envoy-attempt-count';

/** An upstream filter that gives a retry the headers which say why its first attempt failed. A first attempt skips it. */
export function attemptFilter(): HttpFilter {
  const input = extension('attempt', 'envoy.type.matcher.v3.HttpRequestHeaderMatchInput', {
    header_name: ATTEMPT_COUNT,
  });
  const describe = extension('describe', 'envoy.extensions.filters.http.composite.v3.ExecuteFilterAction', {
    typed_config: failureHeaders(),
  });
  return extension('fission.attempt', 'envoy.extensions.common.matching.v3.ExtensionWithMatcher', {
    extension_config: extension(
      'fission.attempt',
      'envoy.extensions.filters.http.composite.v3.Composite',
      {},
    ),
    xds_matcher: { matcher_tree: { input, exact_match_map: { map: { '2': { action: describe } } } } },
  });
}

function failureHeaders(): TypedExtensionConfig {
  const cases = CAUSES.map(([condition, failure]): Case => [condition, `'${failure}'`]);
  const cause = firstCase(cases, "'reset'");
  const scratch = Object.entries({
    [SCRATCH.sent]: '%UPSTREAM_WIRE_BYTES_SENT%',
    [SCRATCH.received]: '%UPSTREAM_WIRE_BYTES_RECEIVED%',
    [SCRATCH.elapsed]: '%DURATION%',
    [SCRATCH.held]: `0%DYNAMIC_METADATA(${METADATA.hook}:held_ms)%`,
  });
  const results = Object.entries({
    [HEADERS.failure]: `%CEL(${cause})%`,
    [HEADERS.failedCluster]: `%METADATA(CLUSTER:${METADATA.hook}:cluster)%`,
    // An attempt that got as far as sending has rewritten the host to its backend's.
    [HEADERS.failedHosts]: '%REQ(:authority)%',
    [HEADERS.retryId]: RETRY_ID,
    [HEADERS.idleTimeout]: IDLE_TIMEOUT,
  });
  return extension('fission.failure', 'envoy.extensions.filters.http.header_mutation.v3.HeaderMutation', {
    mutations: {
      request_mutations: [
        ...scratch.map(([name, format]) => ({ append: setHeader(scratchHeader(name), format) })),
        ...results.map(([name, format]) => ({ append: setHeader(name, format) })),
        ...scratch.map(([name]) => ({ remove: scratchHeader(name) })),
      ],
    },
  });
}
