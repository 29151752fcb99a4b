/** The `series` record, by which Envoy's counters name a request. */
import { STEP_HEADERS } from '../contract/headers.js';
import { METADATA } from '../contract/metadata.js';
import { RECORDS } from '../contract/records.js';
import { SERIES } from '../contract/series.js';
import { readRecord, writeRecord, type RecordOf } from '../contract/text-record.js';
import type { FissionFunction } from '../fission/objects.js';
import { digest } from '../lib/digest.js';
import type { Entry } from '../routing/model.js';
import type { Amendment } from './draft.js';
import { verbatim } from './values.js';

export const SERIES_STATE = METADATA.series;

/** A request that runs is counted once in each such period, which is how the requests in flight are known. */
export const TICK_MS = 1000;

/** The upper bounds of Fission's histogram buckets. */
export const BUCKETS_MS = [5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000];

/** The two meanings that the label `path` has in Fission's metrics. */
export interface RoutePaths {
  /** In `http_requests_*`. */
  pattern: string;
  /** In `fission_function_*`. */
  trigger: string;
}

export const NOT_FOUND = 'not-found';
export const NOT_ALLOWED = 'not-allowed';
export const ASYNC_STATUS = 'async-status';

export const FIXED_ROUTES: ReadonlyMap<string, RoutePaths> = new Map([
  [NOT_FOUND, { pattern: '<not found>', trigger: '' }],
  [NOT_ALLOWED, { pattern: '<method not allowed>', trigger: '' }],
  [ASYNC_STATUS, { pattern: '<async status>', trigger: '' }],
  [SERIES.internalRoute, { pattern: '', trigger: '' }],
]);

export function routePaths({ pattern, target }: Entry): RoutePaths {
  return { pattern: pattern.text, trigger: target.kind === 'trigger' ? target.trigger.path : '' };
}

/** A route's id depends on its paths alone, so it outlasts an edit of the trigger and a restart of the control plane. */
export function routeId(entry: Entry): string {
  return entry.target.kind === 'function'
    ? SERIES.internalRoute
    : digest(JSON.stringify(routePaths(entry)), 12);
}

const METHOD = `%REQ(${STEP_HEADERS.otherMethod}?:method)%`;

/** Has a route name the series of its requests. */
export function countedAs(route: string, target?: FissionFunction): Amendment {
  const series = writeRecord(RECORDS.series, {
    inHttpMetrics: true,
    route,
    method: target ? '%REQ(:method)%' : METHOD,
    functionKey: target && verbatim(target.key),
    version: target?.version && verbatim(target.version),
  });
  return { headers: { [STEP_HEADERS.series]: series } };
}

/** A format string for the request's series without `inHttpMetrics`, which is the record's first field. */
export const OUTSIDE_HTTP_METRICS = String.raw`%CEL(re.extract(request.headers['${STEP_HEADERS.series}'], '[${RECORDS.series.separator}].*', r'\0'))%`;

export type Series = RecordOf<typeof RECORDS.series>;

export const parseSeries = (label: string): Series => readRecord(RECORDS.series, label);
