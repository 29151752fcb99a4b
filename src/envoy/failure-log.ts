/**
 * Envoy's tracer decides before a request's outcome is known. So failures that it did not sample go to the control
 * plane as an access log, and src/error-spans makes their spans.
 */
import { HEADERS } from '../contract/headers.js';
import type { AccessLog } from '../generated/envoy/config/accesslog/v3/AccessLog.js';
import type { AccessLogFilter } from '../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import type { ListenerName } from '../routing/model.js';
import { SPAN_NAMES, SPAN_NOTES, SPAN_TAGS } from './features/tracing.js';
import { CONTROL_PLANE_CLUSTER } from './names.js';
import { allOf, duration, extension, statusFrom, where } from './values.js';

export const FAILURE_LOG = 'failures';

/** The tags that say where a span belongs in its trace. All other tags become the span's attributes. */
export interface PlacingTags {
  spanName: string;
  /** The trace's id. Empty if the tracer took no part, as when the caller's `traceparent` is malformed. */
  tracerId: string;
  /** The request's `traceparent`, before and after the tracer has had its turn to write it. */
  before: string;
  after: string;
}

/** Envoy's tracer sets some attributes by itself. These are the ones that tell something about a failure. */
const TRACER_TAGS = {
  component: 'proxy',
  'http.method': '%REQ(:method)%',
  'http.url': '%REQ(:scheme)%://%REQ(:authority)%%REQ(:path):256%',
  'http.protocol': '%PROTOCOL%',
  'http.status_code': '%RESPONSE_CODE%',
  'peer.address': '%DOWNSTREAM_DIRECT_REMOTE_ADDRESS_WITHOUT_PORT%',
  response_flags: '%RESPONSE_FLAGS%',
  upstream_cluster: '%UPSTREAM_CLUSTER_RAW%',
  user_agent: '%REQ(user-agent)%',
};

function unsampledFailures(): AccessLogFilter {
  const failed = `(response.code >= 500 || '${HEADERS.component}' in response.headers)`;
  const notes = `metadata.filter_metadata['${SPAN_NOTES}']`;
  const isCallers = `'${SPAN_NOTES}' in metadata.filter_metadata && 'traceparent' in ${notes} && ${notes}.traceparent == request.headers.traceparent`;
  const tracerSampled = `'traceparent' in request.headers && request.headers.traceparent.endsWith('-01') && !(${isCallers})`;
  return allOf(statusFrom(400), where(`${failed} && !(${tracerSampled})`));
}

export function failureLog(listener: ListenerName): AccessLog {
  const placing: PlacingTags = {
    spanName: SPAN_NAMES[listener],
    tracerId: '%TRACE_ID%',
    before: `%DYNAMIC_METADATA(${SPAN_NOTES}:traceparent)%`,
    after: '%REQ(traceparent)%',
  };
  const formatted = Object.entries({ ...placing, ...TRACER_TAGS }).map(([tag, value]) => ({ tag, value }));
  const logger = extension(
    'envoy.access_loggers.http_grpc',
    'envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig',
    {
      common_config: {
        log_name: FAILURE_LOG,
        grpc_service: { envoy_grpc: { cluster_name: CONTROL_PLANE_CLUSTER } },
        transport_api_version: 'V3',
        buffer_flush_interval: duration(200),
        buffer_size_bytes: { value: 64 * 1024 },
        custom_tags: [...formatted, ...SPAN_TAGS],
      },
    },
  );
  return { ...logger, filter: unsampledFailures() };
}
