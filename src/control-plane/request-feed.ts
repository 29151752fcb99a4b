/** Hears from Envoy of requests as they end: always of some that fail or are refused, and of all while someone watches. */
import { EventEmitter } from 'node:events';
import { ERRORS } from '../contract/errors.js';
import { FEED_RATES } from '../contract/limits.js';
import { bucketResource, REQUEST_FEED, type FeedTags } from '../envoy/features/request-feed.js';
import { BROKEN_OFF } from '../envoy/outcome.js';
import { parseSeries } from '../envoy/series.js';
import { keyOf, type Key, type Trigger } from '../fission/objects.js';
import type { ListenerName } from '../routing/model.js';
import type { RouteTable } from '../routing/route-table.js';
import type { LogEntry, LogReader } from '../xds/access-log-server.js';
import type { AdsServer } from '../xds/ads-server.js';
import type { ResourceCache } from '../xds/cache.js';
import type { Resource } from '../xds/resource.js';

/** A watcher asks again and again, so one that has gone needs to say nothing. */
export const WATCH_MS = 5000;
/** How long after a bucket has last been empty the feed still counts as a sample. */
const SAMPLE_MS = 3000;
/** The kubelet calls these routes every few seconds. */
export const PROBES = ['healthz', 'readyz'];

/** The status of a request whose caller left before the response headers. */
export const UNANSWERED = 499;

/** It has no path, query or header of the caller's, since any of them may hold a credential. */
export interface EndedRequest {
  /** When it ended, in RFC 3339. */
  time: string;
  listener: ListenerName;
  method: string;
  trigger?: Key;
  function?: Key;
  version?: string;
  status: number;
  durationMs: number;
  /** The part of `durationMs` that it waited for a pod. */
  heldMs: number;
  client?: string;
  /** The address of the pod that it reached. */
  pod?: string;
  /** The policy that refused it, the router's error, or why its reply broke off. */
  reason?: string;
  requestId?: string;
}

export type Outcome = Pick<EndedRequest, 'trigger' | 'function' | 'version' | 'status' | 'reason'>;

/** A guard's refusal is no failure, and neither is a function's own 4xx. */
export function isFailure({ status, reason = '', function: fn }: Outcome): boolean {
  return status >= 500 || reason in ERRORS || reason === BROKEN_OFF || (status === UNANSWERED && !!fn);
}

/** The same for requests that have ended alike. */
export const kindOf = ({ trigger, function: fn, version, status, reason }: Outcome): string =>
  [trigger, fn, version, status, reason].join();

/** A request that was refused has met no function, but its trigger may name only one. */
export function onlyFunction(trigger: Trigger | undefined): Key | undefined {
  const [first, second] = trigger?.functions ?? [];
  return trigger && first && !second ? keyOf(trigger.namespace, first.name) : undefined;
}

function requestOf({ common_properties: common, response }: LogEntry, table: RouteTable): EndedRequest {
  const tags: FeedTags = Object.fromEntries(
    Object.entries(common?.custom_tags ?? {}).filter(([, value]) => value !== '' && value !== '-'),
  );
  const trigger = table.verdictOf(common?.route_name ?? '')?.trigger;
  const { functionKey, version } = parseSeries(tags.series ?? '');
  const { seconds = 0, nanos = 0 } = common?.start_time ?? {};
  const durationMs = Number(tags.durationMs ?? 0);
  return {
    time: new Date(seconds * 1000 + nanos / 1e6 + durationMs).toISOString(),
    listener: tags.listener === 'internal' ? 'internal' : 'public',
    method: tags.method ?? '',
    trigger: trigger?.key,
    function: functionKey || onlyFunction(trigger),
    version,
    status: response?.response_code?.value || UNANSWERED,
    durationMs,
    heldMs: Number(tags.heldMs) || 0,
    client: tags.client,
    pod: tags.backend,
    reason: tags.reason,
    requestId: tags.requestId,
  };
}

/** Follows the level of one of Envoy's buckets by the requests that it has let through. */
class BucketLevel {
  private used = 0;
  private lastTime = 0;
  private emptyAt = -Infinity;

  get wasLatelyEmpty(): boolean {
    return performance.now() - this.emptyAt < SAMPLE_MS;
  }

  take(time: number, rate: number): void {
    const refilled = (Math.max(time - this.lastTime, 0) * rate) / 1000;
    this.used = Math.min(Math.max(this.used - refilled, 0) + 1, rate);
    this.lastTime = Math.max(time, this.lastTime);
    if (this.used >= 0.9 * rate) this.emptyAt = performance.now();
  }
}

export class RequestFeed extends EventEmitter<{ request: [EndedRequest] }> implements LogReader {
  readonly logName = REQUEST_FEED;
  /** The rates that watchers have lately asked for, each with the timer that forgets it. */
  private readonly rates = new Map<number, NodeJS.Timeout>();
  private readonly levels = {
    failed: new BucketLevel(),
    refused: new BucketLevel(),
    watched: new BucketLevel(),
  };

  constructor(
    private readonly table: RouteTable,
    private readonly cache: ResourceCache,
    private readonly ads: AdsServer,
  ) {
    super();
  }

  /**
   * Has Envoy tell of all requests for the next few seconds, up to `rate` in each. Returns whether every Envoy is doing
   * so already.
   */
  watch(rate: number): boolean {
    const forget = (): void => {
      this.rates.delete(rate);
      this.publish();
    };
    clearTimeout(this.rates.get(rate));
    this.rates.set(rate, setTimeout(forget, WATCH_MS).unref());
    return this.ads.holds(this.publish());
  }

  /** Whether Envoy may lately have left out some of all requests or, while nobody watches, some of the errors. */
  get isSampled(): boolean {
    const { failed, refused, watched } = this.levels;
    return this.rates.size > 0 ? watched.wasLatelyEmpty : failed.wasLatelyEmpty || refused.wasLatelyEmpty;
  }

  read(entries: LogEntry[]): void {
    const watchedRate = this.watchedRate;
    for (const entry of entries) {
      if (PROBES.includes(entry.common_properties?.route_name ?? '')) continue;
      const request = requestOf(entry, this.table);
      const bucket =
        watchedRate > 0 ? 'watched' : request.status >= 400 && request.status < 500 ? 'refused' : 'failed';
      this.levels[bucket].take(Date.parse(request.time), watchedRate || FEED_RATES[bucket]);
      this.emit('request', request);
    }
  }

  private get watchedRate(): number {
    return Math.max(0, ...this.rates.keys());
  }

  private publish(): Resource {
    const bucket = bucketResource('watched', this.watchedRate);
    this.cache.update([bucket]);
    return bucket;
  }
}
