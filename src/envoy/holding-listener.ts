/** The listener inside Envoy where a request waits, in the hook, when no pod has capacity or its dial has failed. */
import type { ErrorReason } from '../contract/errors.js';
import { CALLER_HEADERS, HEADERS, STEP_HEADERS, type AttemptFailure } from '../contract/headers.js';
import { HEADER_LIMITS } from '../contract/limits.js';
import { METADATA, NODE_ATTRIBUTE } from '../contract/metadata.js';
import type { Route } from '../generated/envoy/config/route/v3/Route.js';
import type { HttpFilter } from '../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpFilter.js';
import { pack } from '../xds/protobuf.js';
import { createResource, type Resource } from '../xds/resource.js';
import { ADMITTING, admittingTable } from './admission.js';
import { IS_TIMEOUT_RETRY } from './attempts.js';
import { FAILURE_REPORT, HOLD_REPORT } from './features/access-log.js';
import { distrustFilter, holdingErrors, holdingFailures, namedError } from './features/errors.js';
import { SHED_WHILE_WAITING } from './features/shedding.js';
import { tracingUpstreamFilters } from './features/tracing.js';
import {
  eitherVersion,
  httpFilterChain,
  innerHttp2Options,
  NOTE_CHUNKED,
  routerFilter,
  SERVER_HTTP1,
} from './http.js';
import { localReplies } from './local-replies.js';
import { forSockets, streamBytes } from './memory.js';
import { HOLDING_LISTENER, LINGERING_LISTENER, SOCKET_LISTENER } from './names.js';
import { malformedReplyLog } from './parse-failure-log.js';
import { controlPlaneService, processorFilter } from './processors.js';
import type { DataPlaneSettings } from './settings.js';
import { duration, extension, headerIs } from './values.js';

/** The longest wait for the hook that Envoy allows. The activator has the real deadlines. */
const LONGEST_HOLD_MS = 3_600_000;

/**
 * An answer to an unfinished upload ends its connection, and Envoy discards an unread answer when its next write fails.
 * So uploads have a listener that waits this long for the other end to close. It is not for all requests, since the
 * wait also delays the news that a reply has broken off.
 */
const LINGER_MS = 5000;

/** The outer listener has applied the limits on headers already, and a request has gained some since. */
const ROOMY_HEADERS = { kibibytes: 2 * HEADER_LIMITS.kibibytes, count: 2 * HEADER_LIMITS.count };

const HOOK = 'fission.hook';

function hookFilter(): HttpFilter {
  const shown = [
    HEADERS.failure,
    HEADERS.failedCluster,
    HEADERS.failedHosts,
    'upgrade',
    HEADERS.functionName,
    HEADERS.functionNamespace,
    HEADERS.functionVersion,
    HEADERS.retryId,
    ...CALLER_HEADERS,
  ];
  return extension(HOOK, 'envoy.extensions.filters.http.ext_proc.v3.ExternalProcessor', {
    grpc_service: controlPlaneService('hook'),
    // The hook asks for the response's trailers only so that its stream stays open until the request ends.
    processing_mode: {
      request_header_mode: 'SEND',
      response_header_mode: 'SKIP',
      response_trailer_mode: 'SEND',
    },
    // For a WebSocket, the hook sets the timeout of the handshake.
    mutation_rules: { allow_envoy: { value: true } },
    message_timeout: duration(LONGEST_HOLD_MS),
    // If the control plane dies, a running request must go on. A waiting one has no grant, and so meets the route that
    // answers 503.
    failure_mode_allow: true,
    forward_rules: { allowed_headers: { patterns: shown.map((exact) => ({ exact })) } },
    request_attributes: [NODE_ATTRIBUTE],
    metadata_options: { receiving_namespaces: { untyped: [METADATA.hook] } },
  });
}

/**
 * Tells the hook that a WebSocket's handshake has been answered. It does not wait for the hook, since Envoy would discard
 * the answer if the pod closed its connection meanwhile.
 */
function handshakeFilter(): HttpFilter {
  return processorFilter('hook', [':status'], {
    observability_mode: true,
    processing_mode: { request_header_mode: 'SKIP', response_header_mode: 'SEND' },
    failure_mode_allow: true,
    metadata_options: { forwarding_namespaces: { untyped: [METADATA.hook] } },
  });
}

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
    typed_per_filter_config: { [HOOK]: failure === 'reset' ? TELL_HOOK : SKIP_HOOK },
  };
}

function holdingResource(name: string, settings: DataPlaneSettings): Resource {
  const isForUploads = name === LINGERING_LISTENER;
  const routes: Route[] = [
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
      match: { prefix: '', headers: [{ name: HEADERS.grant, present_match: true }] },
      route: ADMITTING,
      response_headers_to_add: [HOLD_REPORT],
    },
    {
      match: { prefix: '' },
      direct_response: { status: 503 },
      response_headers_to_add: namedError(
        'control_plane_unavailable',
        "the router's control plane did not answer",
      ),
    },
  ];
  // This listener needs no timers for clients. Its only client is Envoy, which closes idle connections by itself.
  const chain = httpFilterChain(
    HOLDING_LISTENER,
    { headersMs: 0, idleMs: 0, stallMs: 0 },
    ROOMY_HEADERS,
    [NOTE_CHUNKED],
    {
      ...eitherVersion(innerHttp2Options(settings.memory)),
      http_protocol_options: { ...SERVER_HTTP1, enable_trailers: true },
      delayed_close_timeout: duration(isForUploads ? LINGER_MS : 0),
      // Only the lingering listener has this timer, and it stops at the grant. It is so long that it fires only after the
      // overload manager has shrunk it, which sheds the waiting uploads.
      stream_idle_timeout: duration(isForUploads ? 24 * LONGEST_HOLD_MS : 0),
      route_config: admittingTable(
        { routes },
        [
          HEADERS.grant,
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
      access_log: [malformedReplyLog(), holdingFailures()],
      local_reply_config: localReplies(settings.memory, [SHED_WHILE_WAITING, ...holdingErrors(settings)]),
      http_filters: [
        hookFilter(),
        ...(name === SOCKET_LISTENER ? [handshakeFilter()] : []),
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
    // The limit must be the route's from the start: a stream that has stopped reading never resumes if its route raises
    // the limit.
    per_connection_buffer_limit_bytes: { value: streamBytes(settings.memory) },
    // Under overload a held request must still be sent on, since that frees its memory.
    bypass_overload_manager: true,
  });
}

export function holdingListenerResources(settings: DataPlaneSettings): Resource[] {
  return [
    holdingResource(HOLDING_LISTENER, settings),
    holdingResource(LINGERING_LISTENER, settings),
    holdingResource(SOCKET_LISTENER, { ...settings, memory: forSockets(settings.memory) }),
  ];
}
