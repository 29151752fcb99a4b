/** The recent traffic of each function, version and trigger, from the counters that Envoy reports anyway. */
import { isFailure, type EndedRequest } from '../control-plane/request-feed.js';
import { BUCKETS_MS } from '../envoy/series.js';
import { poolKeyOf } from '../fission/admission.js';
import { forEachInSlices } from '../lib/time-slices.js';
import type { EnvoyStats, Growth } from '../metrics/envoy-stats.js';
import { countsBrokenReplies, ownersOf, parseRequestCounter } from '../metrics/request-counter.js';
import { compareText } from '../routing/precedence.js';
import { History, type Report, type TrafficView } from './history.js';
import { pageOf } from './listing.js';
import type { Section } from './server.js';

const KINDS = ['function', 'version', 'trigger'] as const;
export type Kind = (typeof KINDS)[number];

/** The most failures that are noted between two reports. */
const MOST_HEARD = 1000;

type Owners = ReturnType<typeof ownersOf>;

interface Failing {
  name: string;
  since: number;
  isUnanswered: boolean;
}

function bucketOf(milliseconds: number): number {
  return BUCKETS_MS.filter((bound) => bound <= milliseconds).length;
}

export class Traffic {
  /** Only what still exists, and has had a call in the last quarter of an hour, is here. A version is named by its pool's key. */
  private readonly histories: Record<Kind, Map<string, History>> = {
    function: new Map(),
    version: new Map(),
    trigger: new Map(),
  };

  /** The failures that the feed has told of since the last report. */
  private readonly heard: EndedRequest[] = [];
  /** Set if Envoy has outlived a control plane. Its counters then tell only of the calls since this time. */
  private countedFrom = 0;

  /** `exists` keeps what has been deleted from counting as trouble. */
  constructor(
    stats: EnvoyStats,
    private readonly exists: (kind: Kind, name: string) => boolean,
  ) {
    stats.on('growth', (growth) => void this.add(growth, Date.now()));
    stats.once('baseline', () => (this.countedFrom = Date.now()));
  }

  /** The feed tells when trouble began, and of the failures that the counters have missed after a restart. */
  hear(request: EndedRequest): void {
    if (isFailure(request) && this.heard.length < MOST_HEARD) this.heard.push(request);
  }

  viewOf(kind: Kind, name: string): TrafficView | undefined {
    const history = this.histories[kind].get(name);
    return history?.isEmpty(Date.now()) ? undefined : history?.view(Date.now());
  }

  names(kind: Kind): string[] {
    return [...this.histories[kind].keys()];
  }

  /** The one that began to fail first comes first. */
  failing(kind: Kind): Failing[] {
    const [now, found] = [Date.now(), []] as [number, Failing[]];
    for (const [name, history] of this.histories[kind]) {
      const since = history.failingSince(now);
      if (since !== undefined && this.exists(kind, name))
        found.push({ name, since, isUnanswered: history.isUnanswered });
    }
    return found.sort((a, b) => a.since - b.since);
  }

  /** Lists the failing ones first, then those with mostly 4xx, and otherwise by name, so that rows do not move while they are being read. */
  section(kind: Kind): Section {
    return (query) => {
      const now = Date.now();
      const isFailing = (history: History): boolean => history.failingSince(now) !== undefined;
      const urgency = (history: History): number =>
        isFailing(history) ? 2 : Number(history.isMostlyRefused(now));
      return pageOf(query, {
        items: [...this.histories[kind]]
          .filter(([name, one]) => !one.isEmpty(now) && this.exists(kind, name))
          .map(([name, history]) => ({ name, history, urgency: urgency(history) })),
        words: ({ name, history }) => [name, isFailing(history) && 'failing'],
        compare: (a, b) => b.urgency - a.urgency || compareText(a.name, b.name),
        view: ({ name, history }) => ({ name, ...history.view(now) }),
      });
    };
  }

  private historiesOf({ functionKey, version, trigger }: Owners): History[] {
    const names = {
      function: functionKey,
      version: functionKey && version && poolKeyOf({ key: functionKey, version }),
      trigger,
    };
    return KINDS.flatMap((kind) => {
      const name = names[kind];
      if (!name) return [];
      const history = this.histories[kind].get(name) ?? new History();
      this.histories[kind].set(name, history);
      return history;
    });
  }

  private async add(growth: Growth, now: number): Promise<void> {
    const reports = new Map<History, Report>();
    const reportsOf = (owners: Owners): Report[] =>
      this.historiesOf(owners).map((history) => {
        const report = reports.get(history) ?? { calls: [] };
        reports.set(history, report);
        return report;
      });
    for (const {
      function: functionKey,
      version,
      trigger,
      status,
      reason,
      time,
      durationMs,
    } of this.heard.splice(0)) {
      const endedAt = Date.parse(time);
      // A closed trigger's request has met no function.
      for (const report of reportsOf({
        functionKey: reason === 'invalid' ? undefined : functionKey,
        version,
        trigger,
      })) {
        report.firstFailureAt = Math.min(endedAt, report.firstFailureAt ?? now);
        if (endedAt >= this.countedFrom) continue;
        report.calls.push({ count: 1, status, bucket: bucketOf(durationMs) });
        if (status < 400) report.broken = (report.broken ?? 0) + 1;
      }
    }
    await forEachInSlices(growth, ([name, count]) => {
      const counter = parseRequestCounter(name);
      if (counter?.stat === 'requests')
        for (const { calls } of reportsOf(ownersOf(counter)))
          calls.push({ count, status: counter.status, bucket: counter.toHeaders });
      else if (counter && countsBrokenReplies(counter))
        for (const report of reportsOf(ownersOf(counter))) report.broken = (report.broken ?? 0) + count;
    });
    await forEachInSlices(reports, ([history, report]) => {
      if (report.calls.length > 0 || report.broken) history.add(report, now);
    });
    this.sweep(now);
  }

  private sweep(now: number): void {
    for (const kind of KINDS)
      for (const [name, history] of this.histories[kind])
        if (history.isEmpty(now) || !this.exists(kind, name)) this.histories[kind].delete(name);
  }
}
