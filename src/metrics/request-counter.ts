/** Reads the names of the counters that src/envoy/features/request-counters.ts and request-feed.ts have Envoy keep. */
import { isFailure, UNANSWERED } from '../control-plane/request-feed.js';
import { parseSeries, type Series } from '../envoy/series.js';
import type { Key } from '../fission/objects.js';

const STATS = ['requests', 'failures', 'headers_us', 'end_ms', 'ticked_ms', 'ticks'] as const;

/** Envoy appends each tag's name and value to the name of the stat. */
const NAME = new RegExp(
  String.raw`^fission\.(${STATS.join('|')})\.of\.(?:(\d+)_)?(.*?)` +
    String.raw`(?:\.(?:headers\.(\w+)\.end\.(\d+)|reason\._([\w-]*))(?:\.on\.(.*))?)?$`,
);

export interface RequestCounter {
  stat: (typeof STATS)[number];
  /** A `series` record, as text. */
  series: string;
  /** `ticks` has none, since its requests have not ended. */
  status: number;
  /** For `requests`: the buckets of the time to the response headers, or else to the end, and of the time to the end. */
  toHeaders: number;
  toEnd: number;
  /** For `failures`. */
  reason?: string;
  /** The name of the route, for `requests` and `failures`. */
  route: string;
}

/** Undefined for a counter of anything else. */
export function parseRequestCounter(name: string): RequestCounter | undefined {
  const [, stat, status, series, headers, end, reason, route = ''] = NAME.exec(name) ?? [];
  if (series === undefined) return undefined;
  return {
    stat: stat as RequestCounter['stat'],
    series,
    status: Number(status) || UNANSWERED,
    toHeaders: Number(headers === 'none' ? end : headers),
    toEnd: Number(end),
    reason: reason || undefined,
    route,
  };
}

/** Whose requests a counter has. Those that a guard has refused have a trigger, but no function. */
export function ownersOf({
  series,
  route,
}: RequestCounter): Pick<Series, 'functionKey' | 'version'> & { trigger?: Key } {
  const { functionKey, version } = parseSeries(series);
  // A trigger's routes are named by its key.
  return { functionKey, version, trigger: /^\S+\/\S+$/.test(route) ? route : undefined };
}

/** Whether it counts replies that began as a success and did not reach their end. `requests` has those as successes. */
export function countsBrokenReplies(counter: RequestCounter): boolean {
  return counter.stat === 'failures' && counter.status < 400 && isFailure(counter);
}
