/**
 * The counters from which src/metrics makes Fission's metrics. A histogram's bucket is a tag on a counter:
 * Envoy's own histograms only estimate their sums, and cost its main thread time at each flush even when idle.
 */
import type { AccessLog } from '../../generated/envoy/config/accesslog/v3/AccessLog.js';
import type { AccessLogFilter } from '../../generated/envoy/config/accesslog/v3/AccessLogFilter.js';
import type { HttpConnectionManager } from '../../generated/envoy/extensions/filters/network/http_connection_manager/v3/HttpConnectionManager.js';
import type { ListenerName } from '../../routing/model.js';
import type { Message } from '../../xds/protobuf.js';
import { amend } from '../draft.js';
import { BUCKETS_MS, countedAs, routeId, SERIES_STATE, TICK_MS } from '../series.js';
import { allOf, duration, extension, statusFrom, statusIs } from '../values.js';
import type { Feature } from './feature.js';

const LOGGER = 'envoy.extensions.access_loggers.stats.v3.Config';

type Config = Message<typeof LOGGER>;
type Counter = NonNullable<Config['counters']>[number];
type Tag = NonNullable<NonNullable<Counter['stat']>['tags']>[number];

const ONE = { value_fixed: { value: 1 } };
const SERIES: Tag = { name: 'of', value_format: `%RESPONSE_CODE%_%FILTER_STATE(${SERIES_STATE}:PLAIN)%` };
/**
 * The route's name tells apart triggers that share a path. It also names the trigger of a request that a guard refused
 * before it had a series.
 */
const ROUTE: Tag = { name: 'on', value_format: '%ROUTE_NAME%' };
const RUNNING: Tag = { name: 'of', value_format: `%FILTER_STATE(${SERIES_STATE}:PLAIN)%` };

/** Both listeners, and any that replace them, share this scope. So a change of settings resets no counter. */
const TOTALS = { prefix: 'fission', sharing_name: 'fission', enable_eviction: true };

/** A caller who left before the response headers has the code 0. */
export const CALLER_LEFT = statusIs(0);
export const ANSWERED = statusFrom(1);

export const took = (milliseconds: number): AccessLogFilter => ({
  duration_filter: { comparison: { op: 'GE', value: { default_value: milliseconds } } },
});

export const timeToHeaders = (unit: 'ms' | 'us'): string => `%COMMON_DURATION(DS_RX_BEG:DS_TX_BEG:${unit})%`;

/** A regular expression for the whole numbers below `bound`. */
function below(bound: number): string {
  const digits = String(bound).split('').map(Number);
  const asLong = digits.flatMap((digit, at) =>
    digit === 0 ? [] : [`${digits.slice(0, at).join('')}[0-${digit - 1}]\\d{${digits.length - at - 1}}`],
  );
  return [...asLong, ...(digits.length > 1 ? [`\\d{1,${digits.length - 1}}`] : [])].join('|');
}

/** Turns whole milliseconds into the index of their bucket, and no value into `none`. */
function bucketTag(name: string, value_format: string): Tag {
  const input = extension('value', 'envoy.extensions.matching.common_inputs.stats.v3.StatTagValueInput', {});
  const rename = (new_tag_value: string): object => ({
    action: extension('rename', 'envoy.extensions.matching.actions.transform_stat.v3.TransformStat', {
      update_tag: { new_tag_value },
    }),
  });
  const matchers = [...BUCKETS_MS.map(below), '\\d+'].map((regex, index) => ({
    predicate: { single_predicate: { input, value_match: { safe_regex: { google_re2: {}, regex } } } },
    on_match: rename(String(index)),
  }));
  return { name, value_format, rules: { matcher_list: { matchers }, on_no_match: rename('none') } };
}

function logger(stats_scope: Config['stats_scope'], counter: Counter, filter?: AccessLogFilter): AccessLog {
  return { ...extension('envoy.access_loggers.stats', LOGGER, { stats_scope, counters: [counter] }), filter };
}

/** Counts the requests that pass the filter, by tags whose values are format strings. */
export function counterLog(name: string, tags: Record<string, string>, filter: AccessLogFilter): AccessLog {
  const stat = {
    name,
    tags: Object.entries(tags).map(([tag, value_format]) => ({ name: tag, value_format })),
  };
  return logger(TOTALS, { stat, ...ONE }, filter);
}

/** The `stat_prefix` of a Lua filter that reads the counter of a `scriptCounterLog`. */
export const SCRIPT_COUNTERS = 'shared.counter';

/**
 * Counts the requests that pass the filter, in a counter that the listener's scripts can read by `name`. The name must be
 * given as a tag's value, since Envoy encodes only that in the way that it encodes a name from Lua. Otherwise the log and
 * the script would each get a counter of their own.
 */
export function scriptCounterLog(listener: ListenerName, name: string, filter: AccessLogFilter): AccessLog {
  const [stat, tag] = SCRIPT_COUNTERS.split('.');
  const counter = { stat: { name: stat, tags: [{ name: tag, value_format: name }] }, ...ONE };
  return logger({ prefix: `http.${listener}.lua` }, counter, filter);
}

function counters(): AccessLog[] {
  const buckets = [bucketTag('headers', timeToHeaders('ms')), bucketTag('end', '%DURATION%')];
  const sum = (name: string, value_format: string, filter: AccessLogFilter): AccessLog =>
    logger(TOTALS, { stat: { name, tags: [SERIES] }, value_format }, filter);
  return [
    logger(TOTALS, { stat: { name: 'requests', tags: [SERIES, ...buckets, ROUTE] }, ...ONE }),
    sum('headers_us', timeToHeaders('us'), ANSWERED),
    sum('end_ms', '%DURATION%', took(1)),
    // This is the part of `end_ms` that the ticks have counted too.
    sum('ticked_ms', '%DURATION%', took(TICK_MS)),
  ];
}

/** Adds the ticks to a listener's logs. Envoy offers a tick to every log, so the others are told to pass it over. */
export function withTicks(logs: AccessLog[]): HttpConnectionManager {
  const at = (type: 'DownstreamEnd' | 'DownstreamPeriodic'): AccessLogFilter => ({
    log_type_filter: { types: [type] },
  });
  const atEnd = logs.map(({ filter, ...log }) => ({
    ...log,
    filter: filter ? allOf(at('DownstreamEnd'), filter) : at('DownstreamEnd'),
  }));
  const ticks = logger(
    TOTALS,
    { stat: { name: 'ticks', tags: [RUNNING] }, ...ONE },
    at('DownstreamPeriodic'),
  );
  return {
    access_log: [...atEnd, ticks],
    access_log_options: { access_log_flush_interval: duration(TICK_MS) },
  };
}

export const requestCounters: Feature = {
  accessLogs: counters,
  amendsReplies: true,
  route: (draft, { entry, fn }) => amend(draft, countedAs(routeId(entry), draft.reply ? undefined : fn)),
};
