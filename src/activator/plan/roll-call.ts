/**
 * When a counted pool holds a roll call, and what it concludes from the last one. In a roll call the executor names
 * the pods that it still has. That confirms those which no EndpointSlice lists.
 */
import { isServing, isStale, isTrusted, isUnconfirmed, type Backend } from '../backend.js';
import {
  keepTrustedMs,
  ROLL_CALL_MS,
  SETTLING_ROLL_CALL_MS,
  TRUST_MS,
  URGENT_ROLL_CALL_MS,
} from '../timings.js';
import type { Action, CountedSnapshot } from './snapshot.js';

/**
 * The executor does not name a pod whose slots are taken, as by another replica's roll call. So after a roll call that
 * missed a pod, the next allows one more slot on each, up to this many.
 */
const MOST_SLOTS_PER_POD = 3;

/** `podsToStart` is the part of the shortfall that no roll call can be expected to find. */
export function planRollCall(
  snapshot: CountedSnapshot,
  shortfall: number,
  isSettling: boolean,
): { actions: Action[]; podsToStart: number } {
  const { backends, isInRollCall, lastRollCall: last, now } = snapshot;
  const unlisted = backends.filter((pod) => isServing(pod) && !pod.listed);
  const trusted = unlisted.filter((pod) => isTrusted(pod, now));
  const unconfirmed = unlisted.length - trusted.length;
  const behind = isBehind(snapshot);
  const failed = hasJustFailed(snapshot);
  // Before pods are started for waiters, a roll call looks for existing ones: the unconfirmed pods, or at least one
  // if other replicas may have added some. No pod is started while it looks.
  const toFind = failed ? 0 : Math.min(shortfall, Math.max(unconfirmed, Number(behind)));
  // After a failure the unconfirmed pods are probably still there. One ordinary call finds out what is wrong.
  const podsToStart = toFind > 0 ? 0 : Math.max(shortfall - unconfirmed, Math.min(shortfall, 1));

  const actions: Action[] = [{ type: 'remember', records: { toFind } }];
  const planAt = (time: number): void => {
    if (time < Infinity) actions.push({ type: 'plan again', afterMs: time - now });
  };
  planAt(firstNamedAt(trusted) + TRUST_MS);
  if (isInRollCall) return { actions, podsToStart };

  // A roll call that is due sets out to confirm the pods in use, or all pods if replicas must agree on them.
  const candidates = failed ? trusted : unlisted;
  const inUse = candidates.filter((pod) => isInUse(snapshot, pod));
  const knowsAll = mustKnowAll(snapshot);
  const sought = inUse.length > 0 && knowsAll ? candidates : inUse;
  const dueAt = sought.length > 0 ? dueAtFor(snapshot, sought, isSettling) : Infinity;
  if (dueAt > now && toFind === 0) {
    planAt(dueAt);
    return { actions, podsToStart };
  }
  const missedSome = last.outcome === 'exhausted' && firstNamedAt(unlisted) < last.startedAt;
  // A replica that is behind does not know whose turn it is, and must see past the slots of another's roll call.
  const perPod = Math.min(Math.max(missedSome ? last.perPod + 1 : 1, behind ? 2 : 1), MOST_SLOTS_PER_POD);
  actions.push({ type: 'roll call', sought, perPod, findsAll: behind || (knowsAll && perPod === 1) });
  return { actions, podsToStart };
}

/**
 * The unconfirmed pods that the executor did not name, though it named all that it had. A roll call that failed or
 * ran out of time has learnt nothing of the pods that it did not reach.
 */
export function unknownToExecutor({ backends, lastRollCall: last }: CountedSnapshot): Backend[] {
  if (last.outcome !== 'exhausted') return [];
  return backends.filter((pod) => {
    // A slot whose return is still on its way hides a healthy pod, so a pod must be missed with a slot to spare.
    // A control plane that died in a roll call has left more slots taken, on the pods that were adopted from it.
    const mayBeHidden = last.perPod < (pod.namedAt === -Infinity ? MOST_SLOTS_PER_POD : 2);
    return isUnconfirmed(pod, last.endedAt) && pod.namedAt < last.startedAt && !mayBeHidden;
  });
}

/** Whether other replicas may have started pods that this one has had no way to hear of. */
export function isBehind(snapshot: CountedSnapshot): boolean {
  return snapshot.now - snapshot.lastRollCall.endedAt >= TRUST_MS && mustKnowAll(snapshot);
}

/** Replicas must know the same pods to divide them alike, and without a slice only roll calls can tell them. */
function mustKnowAll({ backends, peers }: CountedSnapshot): boolean {
  const hasPods = backends.some(({ state }) => state !== 'draining');
  return peers.all.length > 1 && hasPods && !backends.some(({ listed }) => listed);
}

/** Whether the last roll call failed a moment ago, and the executor has named no pod since. */
function hasJustFailed({ backends, now, lastRollCall: last }: CountedSnapshot): boolean {
  const isRecent = now - last.endedAt < TRUST_MS;
  return last.outcome === 'failed' && isRecent && backends.every(({ namedAt }) => namedAt <= last.endedAt);
}

function isInUse({ fn: { idleSeconds }, now }: CountedSnapshot, pod: Backend): boolean {
  const wasUsedLately = pod.usedAt > pod.namedAt || now - pod.usedAt < keepTrustedMs(idleSeconds);
  return wasUsedLately && !isStale(pod, idleSeconds, now);
}

function dueAtFor(snapshot: CountedSnapshot, sought: Backend[], isSettling: boolean): number {
  const { all, self, clockOffset } = snapshot.peers;
  const { endedAt, retryAt } = snapshot.lastRollCall;
  const namedAt = firstNamedAt(sought);
  if (!mustKnowAll(snapshot)) return Math.max(namedAt + ROLL_CALL_MS, retryAt);
  // The slots of one replica's roll call would hide pods from another's, so they take turns by the wall clock.
  const intervalMs = isSettling ? SETTLING_ROLL_CALL_MS : ROLL_CALL_MS;
  const offset = (intervalMs * all.indexOf(self)) / all.length - clockOffset;
  const earliest = Math.max(namedAt, endedAt) + intervalMs / 4;
  const turnAt = Math.ceil((earliest - offset) / intervalMs) * intervalMs + offset;
  return Math.min(turnAt, Math.max(namedAt + URGENT_ROLL_CALL_MS, retryAt));
}

const firstNamedAt = (pods: Backend[]): number => Math.min(...pods.map(({ namedAt }) => namedAt));
