import type { ClusterLoad } from '../../xds/load-report.js';
import { showsUse, type Cluster } from '../cluster.js';
import { seenRequests } from '../plan/demand.js';
import type { Waiters } from '../queue.js';
import { IDLE_MS } from '../timings.js';

/**
 * How much of a pool's capacity is taken on one Envoy. The hook sees the requests that it has granted begin and end.
 * Those that Envoy admits by itself are unseen, and are estimated: a miss raises the estimate, and a report lowers it.
 */
export class Occupancy {
  granted = 0;
  readonly handshakes = new Set<{ since: number }>();
  /** The estimate. It is negative when some of the granted requests run on pods that have been retired. */
  unseen = 0;
  /** The requests that the last report counted beyond any that the hook can have granted. */
  reportedUnseen = 0;
  /** When the report before the last one came, and how many requests the hook knew of then. */
  previousReport = { at: -Infinity, seen: 0 };
  /** The present run of reports that show use of a borrowed pod. */
  loanUse: { firstAt: number; lastAt: number; isHeavy: boolean } | undefined;
  private lastReport = this.previousReport;
  private ignoresReportsUntil = 0;
  private mostGrantedSinceReport = 0;

  /** Counts a grant, until the returned function is called. */
  countGrant(isHandshake: boolean): () => void {
    if (isHandshake) {
      const handshake = { since: performance.now() };
      this.handshakes.add(handshake);
      return () => this.handshakes.delete(handshake);
    }
    this.mostGrantedSinceReport = Math.max(this.mostGrantedSinceReport, ++this.granted);
    return () => {
      this.granted--;
      this.unseen = Math.max(this.unseen, -this.granted);
    };
  }

  /** Raises the estimate until it fills this capacity. For `ignoreReportsMs`, no report lowers it again. */
  noteFull(capacity: number, ignoreReportsMs = 0): void {
    this.unseen = Math.max(this.unseen, capacity - this.granted - this.handshakes.size);
    this.ignoresReportsUntil = Math.max(this.ignoresReportsUntil, performance.now() + ignoreReportsMs);
  }

  noteReport(envoy: string, clusters: Cluster[], cap: number, waiters: Waiters | undefined): void {
    const now = performance.now();
    let [open, retired, unreported] = [0, 0, 0];
    for (const { openTo, reported } of clusters) {
      const running = reported.get(envoy)?.requests;
      if (!openTo.includes(envoy)) retired += running ?? 0;
      else if (running === undefined) unreported += cap;
      else open += running;
    }
    if (now >= this.ignoresReportsUntil) {
      // A report can only lower the estimate. The unseen requests are at most those on the open pods, less those that
      // the hook granted, and a pod that is too new for the report is taken to be full. The result may be negative, but
      // only by as many granted requests as can be running on retired pods.
      const lowered = Math.min(this.unseen, open + unreported - this.granted);
      this.unseen = Math.max(lowered, -Math.min(retired, this.granted));
    }
    this.reportedUnseen = Math.max(0, open - this.mostGrantedSinceReport);
    this.mostGrantedSinceReport = this.granted;
    this.previousReport = this.lastReport;
    this.lastReport = { at: now, seen: seenRequests(this, waiters, now) };
  }

  /** Use is heavy beyond `fairPart` requests at once. If every Envoy stays within that, the pod is within its cap. */
  noteLoanUse(load: ClusterLoad | undefined, fairPart: number): void {
    const now = performance.now();
    if (!load || now - (this.loanUse?.lastAt ?? now) > IDLE_MS) this.loanUse = undefined;
    if (!showsUse(load)) return;
    const { firstAt = now, isHeavy = false } = this.loanUse ?? {};
    this.loanUse = { firstAt, lastAt: now, isHeavy: isHeavy || load.inProgress > fairPart };
  }
}
