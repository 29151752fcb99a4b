/** The rules for a newdeploy or container function: one cluster without a cap, of its Service or of its pods. */
import type { Upstream } from '../../envoy/cluster-spec.js';
import { isExpected, isServing } from '../backend.js';
import { FORGET_AFTER_MS, keepIdleMs } from '../timings.js';
import type { Action, Outlook, Rules, SharedSnapshot } from './snapshot.js';

export const SHARED: Rules<SharedSnapshot> = {
  outlook({ backends, calls, service }) {
    const canServe = backends.some(isServing);
    const coversAll = canServe || calls.expected > 0 || (service && isExpected(service));
    return { canServe, atPodLimit: calls.atCapacity, covered: coversAll ? Infinity : 0 };
  },
  /** Without a slice to tell, an idle Service is taken to have been scaled to zero. */
  obsolete({ fn, hasListedPods, reportedAt, service, usedAt }) {
    if (!service || !isServing(service) || hasListedPods) return [];
    return reportedAt - Math.max(usedAt, service.usedAt) > keepIdleMs(fn.idleSeconds) ? [service] : [];
  },
  needsLastResort: (_snapshot, { canServe }) => !canServe,
  serve,
};

function serve(snapshot: SharedSnapshot, { canServe }: Outlook): Action[] {
  const { answeredAt, backends, calls, fn, queue, reportedAt, service, settings, usedAt } = snapshot;
  // A request whose dial failed waits until the other pods have been dialled, since they may be dead too.
  const isRedialling = backends.some((pod) => pod.isBeingRedialled);
  const granted = canServe ? [...queue].filter(({ failedDials }) => failedDials === 0 || !isRedialling) : [];
  const actions: Action[] = [
    { type: 'publish', upstreams: upstreamsOf(snapshot) },
    ...granted.map((waiter): Action => ({ type: 'grant', waiter })),
    { type: 'keep calls', count: queue.size - granted.length },
  ];
  const lacksAddress = !canServe && queue.size > 0 && !(service && isExpected(service));
  // The Service is looked up again if it has been used since the last call, a load report has come since that use, and
  // the executor's answer was older than FORGET_AFTER_MS by then.
  const isOld = reportedAt >= usedAt && usedAt > calls.askedAt && usedAt - answeredAt > FORGET_AFTER_MS;
  if ((lacksAddress || (isOld && !snapshot.isClosed)) && calls.expected === 0 && calls.limit > 0) {
    const patienceMs = Math.min(settings.lookupTimeoutMs, fn.coldStartSeconds * 1000);
    actions.push({ type: 'ask', call: 'getServiceForFunction', patienceMs });
  }
  return actions;
}

/** The listed pods if any of them serves, and otherwise the Service. */
function upstreamsOf({ backends }: SharedSnapshot): Upstream[] {
  const pods = backends.filter((pod) => pod.listed && isServing(pod));
  return (pods.length > 0 ? pods : backends).flatMap(({ address, executorAddress }) =>
    address ? [{ address, executorAddress }] : [],
  );
}
