/** How many requests of one Envoy want a pool's capacity, counting those that run. */
import type { Occupancy } from '../counted/occupancy.js';
import type { Waiters } from '../queue.js';
import { HANDSHAKE_MS, LATE_REPORTS_MS } from '../timings.js';

/**
 * The requests that the hook knows of: waiters, and granted requests that still run on open pods. A negative `unseen`
 * is the number of granted requests that run on retired pods, so it is subtracted. A handshake counts once it is slow.
 */
export function seenRequests(occupancy: Occupancy, waiters: Waiters | undefined, now: number): number {
  const slowHandshakes = [...occupancy.handshakes].filter(({ since }) => now - since > HANDSHAKE_MS).length;
  return (waiters?.demand ?? 0) + occupancy.granted + Math.min(0, occupancy.unseen) + slowHandshakes;
}

/**
 * Unseen requests are those that Envoy has admitted without the hook. Returns the number of all requests, which is 0
 * when nobody waits, and the new estimate of the unseen ones.
 */
export function demandOn(
  occupancy: Occupancy,
  waiters: Waiters | undefined,
  now: number,
): { requests: number; unseen: number } {
  const { previousReport, reportedUnseen } = occupancy;
  let { unseen } = occupancy;
  const head = waiters?.head;
  if (!head) return { requests: 0, unseen };

  if (previousReport.at < head.since && now - head.since > LATE_REPORTS_MS) {
    // The first waiter has waited long, and fewer than two load reports have come meanwhile. So the estimate is tested:
    // it is lowered to zero, which makes the plan grant the waiter. If that grant misses, the pods really are full, and
    // the whole estimate counts as demand. A miss early in the wait proves nothing, because a grant can reach Envoy's
    // worker before its clusters do.
    if (head.missedAt - head.since > LATE_REPORTS_MS)
      return { requests: seenRequests(occupancy, waiters, now) + Math.max(0, unseen), unseen };
    unseen = Math.min(unseen, 0);
  }

  // A caller whose request was in the last report may have come back as a waiter since, and must not count twice.
  // So the reported requests are added only to those that the hook already knew of before that report.
  const seen = seenRequests(occupancy, waiters, now);
  const reported = Math.min(Math.max(0, unseen), reportedUnseen);
  return { requests: Math.max(seen, reported + Math.min(seen, previousReport.seen)), unseen };
}
