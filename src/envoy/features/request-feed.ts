/**
 * Tells the control plane of requests as they end, for `tail`, the status page and the log of failures.
 *
 * Token buckets in Envoy bound how many it tells of, so no load can swamp the control plane. They are xDS resources
 * of their own, so a watcher can open the bucket for all requests without a change to a listener. What the
 * buckets leave out still shows in a counter of failures, which misses none.
 */
import { REPLICA_CLUSTER } from '../../contract/clusters.js';
import { HEADERS } from '../../contract/headers.js';
import { FEED_RATES } from '../../contract/limits.js';
import { METADATA } from '../../contract/metadata.js';
import type { AccessLogFilter } from '../../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import { createResource, type Resource } from '../../xds/resource.js';
import { OUTCOME, WAS_CUT_UNFLAGGED } from '../outcome.js';
import { SERIES_STATE } from '../series.js';
import {
  allOf,
  duration,
  extension,
  FROM_ADS,
  hasMetadata,
  statusBelow,
  statusFrom,
  where,
} from '../values.js';
import type { Feature } from './feature.js';
import { CALLER_LEFT, counterLog, took } from './request-counters.js';

export const REQUEST_FEED = 'requests';

type FeedBucket = 'failed' | 'refused' | 'watched';

const TAGS = {
  series: `%FILTER_STATE(${SERIES_STATE}:PLAIN)%`,
  requestId: `%REQ(${HEADERS.requestId}):128%`,
  method: '%REQ(:method):16%',
  durationMs: '%DURATION%',
  ...OUTCOME,
};

/** Envoy writes a hyphen for a value that a request lacks. */
export type FeedTags = Partial<Record<keyof typeof TAGS | 'listener', string>>;

/** A rate of 0 closes the bucket. */
export function bucketResource(bucket: FeedBucket, rate = FEED_RATES[bucket]): Resource {
  return createResource('bucket', bucket, {
    max_tokens: rate,
    tokens_per_fill: { value: Math.max(rate, 1) },
    fill_interval: duration(1000),
  });
}

export const feedResources = (): Resource[] => [
  bucketResource('failed'),
  bucketResource('refused'),
  bucketResource('watched', 0),
];

function within(resource_name: FeedBucket): AccessLogFilter {
  const extension_filter = extension(
    'envoy.access_loggers.extension_filters.process_ratelimit',
    'envoy.extensions.access_loggers.filters.process_ratelimit.v3.ProcessRateLimitFilter',
    { dynamic_config: { resource_name, config_source: FROM_ADS } },
  );
  return { extension_filter };
}

const any = (...filters: AccessLogFilter[]): AccessLogFilter => ({ or_filter: { filters } });

/** A connection has been lost or a timer has fired, which may have been after a status that tells of success. */
const ENDED_EARLY = any(
  { response_flag_filter: { flags: ['UC', 'UR', 'LR', 'UPE', 'UT', 'UMSDR', 'SI', 'DT', 'OM'] } },
  // These timers take a second at least, so a quick call is spared the CEL.
  allOf(took(500), where(WAS_CUT_UNFLAGGED)),
);

/** The router's errors below 500 all come from the holding listener. */
const WAS_HELD = hasMetadata(METADATA.accessLog, 'reason');

/** src/metrics/request-counter.ts reads the tags, in this order. */
const FAILURE_TAGS = {
  of: `%RESPONSE_CODE%_${TAGS.series}`,
  reason: `_${OUTCOME.reason}`,
  on: '%ROUTE_NAME%',
};

export const requestFeed: Feature = {
  accessLogs({ listener }) {
    const logger = extension(
      'envoy.access_loggers.http_grpc',
      'envoy.extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig',
      {
        common_config: {
          log_name: REQUEST_FEED,
          grpc_service: { envoy_grpc: { cluster_name: REPLICA_CLUSTER } },
          transport_api_version: 'V3',
          buffer_flush_interval: duration(500),
          custom_tags: Object.entries({ ...TAGS, listener }).map(([tag, value]) => ({ tag, value })),
        },
      },
    );
    // A quick request that succeeds meets only comparisons of its status, flags and duration, and the closed bucket.
    const hasFailed = any(statusFrom(500), ENDED_EARLY);
    const isTold = any(
      allOf(hasFailed, within('failed')),
      allOf(any(statusFrom(400), CALLER_LEFT), statusBelow(500), within('refused')),
      within('watched'),
    );
    const isCounted = any(hasFailed, CALLER_LEFT, allOf(statusFrom(400), WAS_HELD));
    return [{ ...logger, filter: isTold }, counterLog('failures', FAILURE_TAGS, isCounted)];
  },
};
