/** Fission's metrics about requests, from the counters of src/envoy/features/request-counters.ts. */
import { ERRORS, OVERLOAD } from '../contract/errors.js';
import { STICKY } from '../contract/sticky.js';
import { UNANSWERED } from '../control-plane/request-feed.js';
import { parseSeries, TICK_MS, type Series } from '../envoy/series.js';
import { STATS_FLUSH_MS } from '../envoy/stats.js';
import { forEachInSlices } from '../lib/time-slices.js';
import type { EnvoyStats } from './envoy-stats.js';
import { Family, HistogramFamily, labelText, type Distribution } from './exposition.js';
import { countsBrokenReplies, parseRequestCounter, type RequestCounter } from './request-counter.js';
import type { Subjects } from './subjects.js';

/** A long request's time is known from its ticks, so it does not count again when the request ends. */
const MILLISECONDS: Partial<Record<RequestCounter['stat'], number>> = {
  end_ms: 1,
  ticked_ms: -1,
  ticks: TICK_MS,
};
const STICKY_COUNTER = new RegExp(`^http\\.\\w+\\.lua\\.(${STICKY.keyed}|${STICKY.keyless})(.+)$`);
const CLOSED = 'fission.refused.by.invalid.';

/** What Envoy has counted for one series and status code. */
interface Tally {
  series: Series;
  status: number;
  statNames: string[];
  count: number;
  broken: number;
  toHeaders: Distribution;
  toEnd: Distribution;
}

function emptyTally({ series, status }: RequestCounter): Tally {
  return {
    series: parseSeries(series),
    status,
    statNames: [],
    count: 0,
    broken: 0,
    toHeaders: { counts: [], seconds: 0 },
    toEnd: { counts: [], seconds: 0 },
  };
}

function addTo(tally: Tally, counter: RequestCounter, value: number): void {
  if (counter.stat === 'headers_us') tally.toHeaders.seconds += value / 1e6;
  else if (counter.stat === 'end_ms') tally.toEnd.seconds += value / 1e3;
  else if (countsBrokenReplies(counter)) tally.broken += value;
  else if (counter.stat === 'requests') {
    tally.count += value;
    for (const time of ['toHeaders', 'toEnd'] as const)
      tally[time].counts[counter[time]] = (tally[time].counts[counter[time]] ?? 0) + value;
  }
}

/** What the one pass over all totals has found. */
interface Totals {
  tallies: Map<string, Tally>;
  /** The requests that met a closed trigger. */
  closed: number;
  sticky: [outcome: string, functionKey: string, count: number][];
}

async function readTotals({ totals }: EnvoyStats): Promise<Totals> {
  const found: Totals = { tallies: new Map(), closed: 0, sticky: [] };
  // The totals are copied first, so that a flush in the middle of the pass changes none of them.
  const values = [...totals.values()];
  let at = 0;
  await forEachInSlices([...totals.keys()], (name) => {
    const value = values[at++] ?? 0;
    const counter = parseRequestCounter(name);
    if (counter) {
      const key = `${counter.status} ${counter.series}`;
      const tally = found.tallies.get(key) ?? emptyTally(counter);
      found.tallies.set(key, tally);
      tally.statNames.push(name);
      addTo(tally, counter, value);
      return;
    }
    if (name.startsWith(CLOSED)) found.closed += value;
    const [, outcome, functionKey = ''] = STICKY_COUNTER.exec(name) ?? [];
    if (outcome) found.sticky.push([outcome, functionKey, value]);
  });
  return found;
}

/** The mean over each Envoy's last flush: the time that requests have spent, divided by the time that has passed. */
async function inFlight(stats: EnvoyStats, { routes }: Subjects): Promise<Map<string, number>> {
  const means = new Map<string, number>();
  for (const { growth } of stats.current().values())
    await forEachInSlices(growth, ([name, amount]) => {
      const counter = parseRequestCounter(name);
      const milliseconds = counter && MILLISECONDS[counter.stat];
      if (!milliseconds) return;
      const { inHttpMetrics, route, method } = parseSeries(counter.series);
      const path = routes.get(route)?.pattern;
      if (path === undefined || !inHttpMetrics) return;
      const labels = labelText({ path, method });
      means.set(labels, (means.get(labels) ?? 0) + (amount * milliseconds) / STATS_FLUSH_MS);
    });
  return means;
}

async function bySeries(
  { tallies }: Totals,
  stats: EnvoyStats,
  subjects: Subjects,
): Promise<(Family | HistogramFamily)[]> {
  const calls = new Family('fission_function_calls_total', 'counter', 'Calls of a function.');
  const errors = new Family(
    'fission_function_errors_total',
    'counter',
    'Calls that ended with a status of 400 or more.',
  );
  const brokenReplies = new Family(
    'fission_envoy_broken_replies_total',
    'counter',
    'Replies of a function that broke off after a status below 400.',
  );
  const overhead = new HistogramFamily(
    'fission_function_overhead_seconds',
    "Time to a call's response headers.",
  );
  const requests = new Family('http_requests_total', 'counter', 'Requests on the public listener.');
  const duration = new HistogramFamily('http_requests_duration_seconds', "Time to a request's end.");
  const running = new Family(
    'http_requests_in_flight',
    'gauge',
    'Requests under way on the public listener.',
  );
  const means = await inFlight(stats, subjects);

  await forEachInSlices(
    tallies.values(),
    ({ series, status, statNames, count, broken, toHeaders, toEnd }) => {
      const { inHttpMetrics, route, method, functionKey, version } = series;
      const [paths, fn] = [subjects.routes.get(route), subjects.functions.get(functionKey ?? '')];
      if (!paths) {
        for (const name of statNames) stats.release(name);
        return;
      }
      const code = String(status);
      if (fn && broken > 0) brokenReplies.add(labelText(fn), broken);
      if (fn && count > 0) {
        // To Prometheus, a label that is left out is an empty one.
        const labels = labelText({
          ...fn,
          ...(version && { function_version: version }),
          path: paths.trigger,
          method,
          code,
        });
        calls.add(labels, count);
        if (status >= 400) errors.add(labels, count);
        overhead.add(labels, status === UNANSWERED ? toEnd : toHeaders);
      }
      if (!inHttpMetrics) return;
      const labels = labelText({ path: paths.pattern, method });
      // A series that is idle is shown as 0.
      means.set(labels, means.get(labels) ?? 0);
      if (count === 0) return;
      requests.add(labelText({ path: paths.pattern, method, code }), count);
      // Envoy gives the end in whole milliseconds only, which would make a fast function seem to take no time.
      duration.add(labels, { ...toEnd, seconds: Math.max(toEnd.seconds, toHeaders.seconds) });
    },
  );
  for (const [labels, mean] of means) running.add(labels, Math.max(Math.round(mean), 0));
  return [calls, errors, brokenReplies, overhead, requests, duration, running];
}

function failures({ closed }: Totals, { totals }: EnvoyStats): Family {
  const family = new Family(
    'fission_invocation_failures_total',
    'counter',
    'Calls that the router had to fail.',
  );
  for (const [reason, { component }] of Object.entries({ ...ERRORS, [OVERLOAD]: { component: 'router' } }))
    family.add(labelText({ component, reason }), totals.get(`fission.failed.reason.${reason}`) ?? 0);
  family.add(labelText({ component: 'router', reason: 'trigger_closed' }), closed);
  return family;
}

function stickyRequests({ sticky }: Totals, { functions }: Subjects): Family[] {
  const keyed = new Family(
    'fission_router_sticky_requests_total',
    'counter',
    'Calls of a sticky function that had a key.',
  );
  const keyless = new Family(
    'fission_router_sticky_key_missing_total',
    'counter',
    'Calls of a sticky function that had none.',
  );
  for (const [outcome, key, count] of sticky) {
    const fn = functions.get(key);
    if (fn) (outcome === STICKY.keyed ? keyed : keyless).add(labelText(fn), count);
  }
  return [keyed, keyless];
}

function routeCounts({ triggers, functions }: Subjects): Family {
  const family = new Family(
    'fission_router_routes',
    'gauge',
    'Triggers (public) and functions (internal) served.',
  );
  family.add(labelText({ listener: 'public' }), triggers);
  family.add(labelText({ listener: 'internal' }), functions.size);
  return family;
}

export async function requestMetrics(
  stats: EnvoyStats,
  subjects: Subjects,
): Promise<(Family | HistogramFamily)[]> {
  const totals = await readTotals(stats);
  return [
    ...(await bySeries(totals, stats, subjects)),
    ...stickyRequests(totals, subjects),
    failures(totals, stats),
    routeCounts(subjects),
  ];
}
