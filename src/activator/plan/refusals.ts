/** When a waiter is refused, and what it is told. */
import type { HeldRequest, Refusal } from '../held-request.js';
import type { Action, Outlook, PoolSnapshot } from './snapshot.js';

const refuse = (waiter: HeldRequest, refusal: Refusal): Action => ({ type: 'refuse', waiter, refusal });

export function refusals(snapshot: PoolSnapshot, outlook: Outlook): Action[] {
  const { calls, event, queue } = snapshot;
  if (event?.type === 'tick') return overdue(snapshot, outlook);
  if (!event || outlook.canServe) return [];
  if (event.type === 'probe gave up') {
    // Only those who waited through the whole probe are refused. If the backend had served before and a call for
    // another is under way, they go on waiting.
    if (event.hadServed && calls.expected > 0) return [];
    return [...queue]
      .filter(({ since }) => since <= event.since)
      .map((waiter) => refuse(waiter, event.refusal));
  }
  const isFinal = calls.failure?.transient === false && outlook.covered === 0;
  return isFinal ? [...queue].map((waiter) => refuse(waiter, noPod(snapshot))) : [];
}

/**
 * A waiter is covered if one of the pods on their way will take it. It may then wait for as long as a pod takes. It is
 * not yet known which Envoy will get a new pod, so the first `covered` waiters of every Envoy count as covered.
 */
function overdue(snapshot: PoolSnapshot, { atPodLimit, canServe, covered }: Outlook): Action[] {
  const { fn, now, queue } = snapshot;
  const coveredMs = 1000 * (canServe ? fn.specializationSeconds : fn.coldStartSeconds);
  const uncoveredMs = Math.min(coveredMs, uncoveredLimitMs(snapshot, atPodLimit));
  const actions: Action[] = [];
  for (const waiters of queue.byEnvoy.values()) {
    let place = 0;
    for (const waiter of waiters) {
      const waitedMs = now - waiter.since;
      const isCovered = place < covered;
      if (waitedMs >= (isCovered ? coveredMs : uncoveredMs))
        actions.push(refuse(waiter, atPodLimit && !isCovered ? noneCameFree(snapshot) : noPod(snapshot)));
      else if (waitedMs < uncoveredMs && !waiter.isReturning) break;
      else place++;
    }
  }
  return actions;
}

function uncoveredLimitMs({ calls: { failure }, fn, settings }: PoolSnapshot, atPodLimit: boolean): number {
  if (atPodLimit || failure?.status !== undefined) return settings.queueTimeoutMs;
  // An executor that does not answer at all may be restarting.
  return failure ? fn.timeoutSeconds * 1000 : Infinity;
}

const noneCameFree = ({ fn }: PoolSnapshot): Refusal => ({
  reason: 'capacity_exceeded',
  message: `no pod of ${fn.key} came free in time, and it can have no more`,
});

function noPod({ calls: { failure }, fn }: PoolSnapshot): Refusal {
  const cause = failure?.atCapacity ? undefined : failure;
  return {
    reason: 'specialization_failed',
    message: cause?.message ?? `no pod of ${fn.key} was ready in time`,
    executorStatus: cause?.status ?? 500,
  };
}
