/** Which calls to the executor get a counted pool the pods that it lacks. */
import { isIP } from 'node:net';
import type { AddressCall } from '../../fission/executor.js';
import { isExpected, isServingOrExpected, isUnconfirmed } from '../backend.js';
import { FIRST_POD_HEAD_START_MS, FORGET_AFTER_MS, RAMP_STEP_MS } from '../timings.js';
import type { Action, CountedSnapshot } from './snapshot.js';

interface Supply {
  /** The most pods that the function can have. */
  limit: number;
  /** Pods that serve, here or for another replica, or are expected to soon. */
  pods: number;
  /** Of those, the ones that are still being probed. */
  starting: number;
  /** Calls that are under way. */
  asking: number;
}

export function supplyOf({ backends, calls, fn, now, repeatedAt }: CountedSnapshot): Supply {
  const pods = backends.filter((pod) => isServingOrExpected(pod) && !isUnconfirmed(pod, now));
  // An executor that repeats an address, or gives a DNS name, has no further address for this function.
  const hasOneAddress = now - repeatedAt < FORGET_AFTER_MS || pods.some(({ target }) => !isIP(target.host));
  return {
    limit: hasOneAddress && pods.length > 0 ? pods.length : fn.concurrency,
    pods: pods.length,
    starting: pods.filter(isExpected).length,
    asking: calls.expected,
  };
}

export const isFull = ({ pods, asking, limit }: Supply): boolean => pods + asking >= limit;

/** Asks for so many `pods` beyond those that serve. The first waiter has waited for `waitedMs`. */
export function planCalls(
  snapshot: CountedSnapshot,
  pods: number,
  { window }: Ramp,
  waitedMs: number,
): Action[] {
  if (pods === 0) return [];
  const { calls, fn } = snapshot;
  const supply = supplyOf(snapshot);
  const actions: Action[] = [];
  const mostCalls = Math.min(pods - supply.starting, window, calls.limit);
  for (; supply.asking < mostCalls && !isFull(supply); supply.asking++) {
    const call = nextCall(snapshot, supply, waitedMs);
    if (!call) break;
    const isFirst = call === 'getServiceForFunction' && supply.pods === supply.starting;
    actions.push({
      type: 'ask',
      call,
      patienceMs: 1000 * (isFirst ? fn.coldStartSeconds : fn.specializationSeconds),
    });
  }
  return actions;
}

/** `getServiceForFunction` reuses a pod that the executor has, if it can. `ensureCapacity` always starts one. */
function nextCall(
  snapshot: CountedSnapshot,
  { pods, asking }: Supply,
  waitedMs: number,
): AddressCall | undefined {
  const { backends, calls, executorGivesNames } = snapshot;
  // A lost pod counts against `concurrency` until `getServiceForFunction` makes the executor look at it.
  if (calls.unhelpful === 'ensureCapacity' && asking === 0) return 'getServiceForFunction';
  if (pods > 0) return 'ensureCapacity';
  // The first pod has a short head start. If the executor gives DNS names, a further pod would replace it.
  if (asking > 0)
    return waitedMs >= FIRST_POD_HEAD_START_MS && !executorGivesNames ? 'ensureCapacity' : undefined;
  // The executor would go on handing out a pod that has been set aside here.
  const hasBadPod = backends.some(({ state, target }) => state !== 'draining' && isIP(target.host));
  return calls.unhelpful && hasBadPod ? 'ensureCapacity' : 'getServiceForFunction';
}

/** How many calls may be under way at once, with the length of the queue when that was last decided. */
export interface Ramp {
  window: number;
  waiters: number;
  at?: number;
}

export const RAMP_AT_REST: Ramp = { window: 4, waiters: 0 };

/** Real pods take seconds to start, so the window doubles for as long as the queue is not draining. */
export function nextRamp(ramp: Ramp, waiters: number, now: number): Ramp {
  if (waiters === 0) return RAMP_AT_REST;
  if (ramp.at === undefined) return { ...ramp, at: now };
  if (now - ramp.at < RAMP_STEP_MS) return ramp;
  // The queue counts as draining if it has shrunk by more than 5% since the last step.
  const grows = waiters >= ramp.waiters * 0.95 && ramp.window < waiters;
  return { window: ramp.window * (grows ? 2 : 1), waiters, at: now };
}
