/**
 * Tells of every kind of failure. Envoy's feed has the details of a request, but one function that fails all the time
 * can use it up. So a kind that the feed has not told of is taken from Envoy's counters.
 */
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  isFailure,
  kindOf,
  onlyFunction,
  PROBES,
  type EndedRequest,
  type Outcome,
} from '../control-plane/request-feed.js';
import type { ControlPlane } from '../control-plane/control-plane.js';
import { STATS_FLUSH_MS } from '../envoy/stats.js';
import { forEachInSlices } from '../lib/time-slices.js';
import type { EnvoyStats, Growth } from './envoy-stats.js';
import { ownersOf, parseRequestCounter } from './request-counter.js';

/** The feed may tell of a request this much later than the counters do. */
const FEED_DELAY_MS = 1000;

/** Requests that failed alike in the few seconds before `time`, and of which nothing more is known. */
export interface CountedFailures extends Outcome {
  time: string;
  count: number;
}

export type Failure = EndedRequest | CountedFailures;

export class Failures extends EventEmitter<{ failure: [Failure] }> {
  /** When the feed last told of each kind. */
  private readonly toldAt = new Map<string, number>();

  constructor(
    private readonly plane: Pick<ControlPlane, 'requests' | 'table'>,
    stats: EnvoyStats,
  ) {
    super();
    plane.requests.on('request', (request) => {
      if (!isFailure(request)) return;
      this.toldAt.set(kindOf(request), performance.now());
      this.emit('failure', request);
    });
    stats.on('growth', (growth) => void this.addUntold(growth));
  }

  private async addUntold(growth: Growth): Promise<void> {
    const [time, periodBegan] = [new Date().toISOString(), performance.now() - STATS_FLUSH_MS];
    for (const [kind, at] of this.toldAt) if (at < periodBegan - STATS_FLUSH_MS) this.toldAt.delete(kind);
    const counted = new Map<string, CountedFailures>();
    await forEachInSlices(growth, ([name, count]) => {
      const outcome = this.outcomeOf(name);
      if (!outcome || !isFailure(outcome)) return;
      const kind = kindOf(outcome);
      counted.set(kind, { time, ...outcome, count: count + (counted.get(kind)?.count ?? 0) });
    });
    if (counted.size === 0) return;
    await sleep(FEED_DELAY_MS, undefined, { ref: false });
    await forEachInSlices(counted, ([kind, failures]) => {
      if ((this.toldAt.get(kind) ?? -Infinity) < periodBegan) this.emit('failure', failures);
    });
  }

  private outcomeOf(name: string): Outcome | undefined {
    const counter = name.startsWith('fission.failures.') ? parseRequestCounter(name) : undefined;
    if (!counter || PROBES.includes(counter.route)) return undefined;
    const { trigger, functionKey, version } = ownersOf(counter);
    const fn = functionKey ?? onlyFunction(this.plane.table.verdictOf(counter.route)?.trigger);
    return { trigger, function: fn, version, status: counter.status, reason: counter.reason };
  }
}
