/** The rules for a poolmgr function whose requests Envoy admits by its own counts. Only misses wait here. */
import { isStale, isServing, type Backend } from '../backend.js';
import type { HeldRequest } from '../held-request.js';
import { IN_TRANSIT_MS, SENTINEL_LINGER_MS } from '../timings.js';
import { demandOn } from './demand.js';
import { planRollCall, unknownToExecutor } from './roll-call.js';
import { isFull, nextRamp, planCalls, supplyOf } from './scaling.js';
import { sharePods } from './shares.js';
import type { Action, CountedSnapshot, Outlook, PoolSnapshot, Rules } from './snapshot.js';

export const COUNTED: Rules<CountedSnapshot> = {
  outlook(snapshot) {
    const supply = supplyOf(snapshot);
    return {
      canServe: supply.pods > supply.starting,
      atPodLimit: snapshot.calls.atCapacity || isFull(supply),
      covered: (supply.asking + supply.starting) * snapshot.fn.requestsPerPod,
    };
  },
  obsolete: (snapshot) => [...stalePods(snapshot), ...unknownToExecutor(snapshot)],
  needsLastResort: ({ queue }, { canServe, atPodLimit }) => queue.size > 0 && atPodLimit && !canServe,
  serve,
};

export function stalePods({ backends, fn, reportedAt }: PoolSnapshot): Backend[] {
  // A pod that is being probed is not stale, because its probe ends by itself.
  return backends.filter(
    (pod) => (isServing(pod) || pod.isAsideForResets) && isStale(pod, fn.idleSeconds, reportedAt),
  );
}

function serve(snapshot: CountedSnapshot, { atPodLimit }: Outlook): Action[] {
  const { fn, now, occupancies, queue } = snapshot;
  const demands = [...occupancies].map(([envoy, occupancy]) => ({
    envoy,
    occupancy,
    ...demandOn(occupancy, queue.byEnvoy.get(envoy), now),
  }));
  const wanted = new Map(
    demands.map(({ envoy, requests }) => [envoy, Math.ceil(requests / fn.requestsPerPod)]),
  );
  const { shares, shortfall, division, isSettling } = sharePods(snapshot, wanted, atPodLimit);
  const actions: Action[] = [{ type: 'open', shares }];

  const left = { waiters: queue.size, since: now, needsReport: false };
  for (const { envoy, occupancy, unseen: estimate } of demands) {
    const pods = [...(shares.get(envoy) ?? [])];
    const notGranted = pods.length * fn.requestsPerPod - occupancy.granted;
    // Any requests beyond the capacity of the open pods must be running on pods that have been retired.
    const unseen = Math.min(estimate, notGranted);
    const { grants, next } = grantInOrder(
      snapshot,
      envoy,
      pods,
      notGranted - unseen - occupancy.handshakes.size,
    );
    actions.push({ type: 'estimate', envoy, unseen }, ...grants);
    left.waiters -= grants.length;
    left.since = Math.min(left.since, next?.since ?? now);
    // The activator does not see an unseen request end. Only a load report shows that its capacity is free.
    left.needsReport ||= next !== undefined && unseen > 0;
  }

  const rollCall = planRollCall(snapshot, shortfall, isSettling);
  const ramp = nextRamp(snapshot.ramp, left.waiters, now);
  const hasOpenPod = [...shares.values()].some(({ size }) => size > 0);
  const lingerMs = atPodLimit ? SENTINEL_LINGER_MS.atPodLimit : SENTINEL_LINGER_MS.growing;
  const lowerAt = Math.min(snapshot.sentinelUntil, now + lingerMs);
  const sentinelUntil = left.waiters > 0 && hasOpenPod ? Infinity : lowerAt;
  actions.push(
    ...rollCall.actions,
    ...planCalls(snapshot, rollCall.podsToStart, ramp, now - left.since),
    { type: 'keep calls', count: shortfall },
    { type: 'sentinel', isUp: now < sentinelUntil },
    { type: 'hurry reports', on: left.needsReport },
    { type: 'remember', records: { division, ramp, sentinelUntil } },
  );
  if (now < lowerAt) actions.push({ type: 'plan again', afterMs: lowerAt - now });
  if (isSettling) actions.push({ type: 'plan again', afterMs: IN_TRANSIT_MS });
  return actions;
}

/** Grants the free capacity to one Envoy's waiters. `next` is the first of those who go on waiting. */
function grantInOrder(
  { backends, clusters, queue }: CountedSnapshot,
  envoy: string,
  pods: Backend[],
  free: number,
): { grants: Action[]; next?: HeldRequest } {
  const grants: Action[] = [];
  const added = new Map<Backend, number>();
  const load = (pod: Backend): number => {
    const cluster = clusters.get(pod);
    return (cluster?.granted ?? 0) + (cluster?.reported.get(envoy)?.requests ?? 0) + (added.get(pod) ?? 0);
  };
  for (const waiter of queue.byEnvoy.get(envoy) ?? []) {
    // A request that has met two dead pods waits until the others have been dialled, or it would use up its attempts.
    const awaitsRedials = waiter.failedDials > 1 && backends.some((pod) => pod.isBeingRedialled);
    if (grants.length >= free || awaitsRedials) return { grants, next: waiter };
    // Envoy does not count handshakes, so it cannot pick a pod for one.
    const pod = waiter.isHandshake
      ? pods.reduce((best, each) => (load(each) < load(best) ? each : best))
      : undefined;
    if (pod) added.set(pod, (added.get(pod) ?? 0) + 1);
    grants.push({ type: 'grant', waiter, pod });
  }
  return { grants };
}
