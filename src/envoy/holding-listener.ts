/** The listener inside Envoy where a request waits, in the hook, when no pod has capacity or its dial has failed. */
import { UNGRANTED_CLUSTER } from '../contract/clusters.js';
import type { ErrorReason } from '../contract/errors.js';
import { FILTERS } from '../contract/filters.js';
import { HEADERS, STEP_HEADERS, type AttemptFailure } from '../contract/headers.js';
import { HEADER_LIMITS } from '../contract/limits.js';
import type { Route } from '../generated/envoy/config/route/v3/Route.js';
import { pack } from '../xds/protobuf.js';
import { createResource, type Resource } from '../xds/resource.js';
import { ADMITTING, admittingTable } from './admission.js';
import { IS_TIMEOUT_RETRY } from './attempts.js';
import { FAILURE_REPORT, HOLD_REPORT } from './features/access-log.js';
import { distrustFilter, holdingErrors, holdingFailures, namedError } from './features/errors.js';
import { lingerFilter, PAUSE_ROUTE, pauseFilter } from './features/lingering.js';
import { SHED_WHILE_WAITING } from './features/shedding.js';
import { tracingUpstreamFilters } from './features/tracing.js';
import { handshakeReport, hookFilter, LONGEST_HOLD_MS } from './hook.js';
import {
  eitherVersion,
  httpFilterChain,
  http2Options,
  NOTE_CHUNKED,
  routerFilter,
  SERVER_HTTP1,
} from './http.js';
import { localReplies } from './local-replies.js';
import { PIPE_BYTES } from './memory.js';
import { HOLDING_LISTENER, LINGERING_LISTENER } from './names.js';
import { malformedReplyLog } from './parse-failure-log.js';
import { controlPlaneService } from './processors.js';
import type { DataPlaneSettings } from './settings.js';
import { duration, hasHeader, headerIs } from './values.js';

/**
 * An answer to an unfinished upload ends its connection, and Envoy discards an unread answer when its next write fails.
 * So uploads have a listener that waits this long for the other end to close. It is not for all requests, since the
 * wait also delays the news that a reply has broken off.
 */
const LINGER_MS = 5000;

/** The outer listener has applied the limits on headers already, and a request has gained some since. */
const ROOMY_HEADERS = { kibibytes: 2 * HEADER_LIMITS.kibibytes, count: 2 * HEADER_LIMITS.count };

/**
 * Tells the hook of a reset, which the activator counts against the pod. If the control plane is down, the caller's
 * error waits a second at most.
 */
const TELL_HOOK = pack('envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute', {
  overrides: {
    grpc_service: { ...controlPlaneService('hook'), retry_policy: null, timeout: duration(1000) },
  },
});
const SKIP_HOOK = pack('envoy.config.route.v3.FilterConfig', { disabled: true });

/** Answers a request whose attempt has failed for good. */
function failureRoute(failure: AttemptFailure, reason: ErrorReason, message: string): Route {
  return {
    match: { prefix: '', headers: [headerIs(HEADERS.failure, failure)] },
    direct_response: { status: 502 },
    response_headers_to_add: [...namedError(reason, message), FAILURE_REPORT],
    typed_per_filter_config: { [FILTERS.hook]: failure === 'reset' ? TELL_HOOK : SKIP_HOOK },
  };
}

function holdingResource(name: string, settings: DataPlaneSettings): Resource {
  const isForUploads = name === LINGERING_LISTENER;
  const routes: Route[] = [
    {
      ...PAUSE_ROUTE,
      typed_per_filter_config: { ...PAUSE_ROUTE.typed_per_filter_config, [FILTERS.hook]: SKIP_HOOK },
    },
    // The outer listener has given up on the request, which may have been in this one before. It must not run again.
    {
      ...failureRoute(
        'timeout',
        'stream_idle',
        'the function sent nothing within its streaming idle timeout',
      ),
      match: { prefix: '', headers: [headerIs(IS_TIMEOUT_RETRY, 'true')] },
    },
    failureRoute('timeout', 'function_timeout', 'the function did not answer within its functionTimeout'),
    failureRoute('reset', 'function_error', 'the function closed the connection'),
    failureRoute('malformed', 'function_error', "the function's reply is not valid HTTP"),
    {
      match: { prefix: '', headers: [hasHeader(STEP_HEADERS.grant)] },
      route: ADMITTING,
      response_headers_to_add: [HOLD_REPORT],
    },
    // A request has this route while it waits. A direct response would not give it the route table's buffer limit, and a
    // stream that has stopped reading never resumes if a later route raises the limit.
    { match: { prefix: '' }, route: { cluster: UNGRANTED_CLUSTER } },
  ];
  // This listener needs no timers for clients. Its only client is Envoy, which closes idle connections by itself.
  const chain = httpFilterChain(
    HOLDING_LISTENER,
    { headersMs: 0, idleMs: 0, stallMs: 0 },
    ROOMY_HEADERS,
    [NOTE_CHUNKED],
    {
      ...eitherVersion(http2Options(settings.memory)),
      http_protocol_options: { ...SERVER_HTTP1, enable_trailers: true },
      delayed_close_timeout: duration(isForUploads ? LINGER_MS : 0),
      // Only the lingering listener has this timer, and it stops at the grant. It is so long that it fires only after the
      // overload manager has shrunk it, which sheds the waiting uploads.
      stream_idle_timeout: duration(isForUploads ? 24 * LONGEST_HOLD_MS : 0),
      route_config: {
        // Envoy would refuse the listener if it came before the cluster that a waiting request's route names.
        validate_clusters: { value: false },
        ...admittingTable(
          { routes },
          [
            STEP_HEADERS.grant,
            HEADERS.retryId,
            HEADERS.failure,
            HEADERS.failedCluster,
            HEADERS.failedHosts,
            HEADERS.idleTimeout,
            STEP_HEADERS.proto,
            STEP_HEADERS.chunked,
          ],
          settings,
        ),
      },
      access_log: [malformedReplyLog(), holdingFailures()],
      local_reply_config: localReplies(settings.memory, [SHED_WHILE_WAITING, ...holdingErrors(settings)]),
      http_filters: [
        pauseFilter(),
        lingerFilter(settings.memory, false),
        { ...hookFilter('hook'), name: FILTERS.hook },
        handshakeReport(FILTERS.handshakeReport),
        distrustFilter(),
        routerFilter(tracingUpstreamFilters(settings.tracing)),
      ],
    },
  );
  return createResource('listener', name, {
    name,
    internal_listener: {},
    // A shutdown must not close its connections, or a slow client would have only LINGER_MS for a reply's last bytes.
    drain_type: 'MODIFY_ONLY',
    filter_chains: [chain],
    per_connection_buffer_limit_bytes: { value: PIPE_BYTES },
    // Under overload a held request must still be sent on, since that frees its memory.
    bypass_overload_manager: true,
  });
}

export function holdingListenerResources(settings: DataPlaneSettings): Resource[] {
  return [HOLDING_LISTENER, LINGERING_LISTENER].map((name) => holdingResource(name, settings));
}
