/**
 * The rules for a function whose every request runs on a slot that is taken at the executor. That is a poolmgr function
 * which is `strict` or `onceOnly` or has an idle timeout of 0, and every one when the slice cache is off.
 */
import { isIP } from 'node:net';
import { backOffMs } from '../../lib/back-off.js';
import { isServing, isServingOrExpected, type Backend } from '../backend.js';
import type { Slot } from '../leased-pool.js';
import {
  CONTENTION_MS,
  SLOT_KEEP_MS,
  SLOT_REST,
  SLOT_REUSE_MS,
  TRUST_MS,
  TURN_MS,
  YIELD_MS,
} from '../timings.js';
import { stalePods } from './counted.js';
import type { Action, LeasedSnapshot, Rules } from './snapshot.js';

/**
 * The executor has no queue. At the pod limit, a slot goes to whoever asks first after its return, which is nearly
 * always the replica that returned it. So replicas take turns: after its turn, a replica asks for nothing for a moment.
 */
export interface Turn {
  beganAt?: number;
  yieldsUntil: number;
}

export const LEASED: Rules<LeasedSnapshot> = {
  outlook: (snapshot) => ({
    canServe: snapshot.slots.running > 0,
    atPodLimit: snapshot.calls.atCapacity || slotsLeft(snapshot) <= 0,
    covered: snapshot.calls.expected + [...snapshot.slots.spare].filter(isUsable).length,
  }),
  obsolete: stalePods,
  needsLastResort: ({ calls, queue }, { canServe }) => queue.size > 0 && calls.atCapacity && !canServe,
  serve,
};

const isUsable = ({ pod }: Slot): boolean => isServingOrExpected(pod);

/** How many more slots the executor could give, if no other replica had any. */
function slotsLeft({ fn, slots: { spare, running, returning } }: LeasedSnapshot): number {
  const taken = running + returning + [...spare].filter(isUsable).length;
  return fn.onceOnly ? Infinity : fn.concurrency * fn.requestsPerPod - taken;
}

function serve(snapshot: LeasedSnapshot): Action[] {
  const { backends, clusters, envoys, fn, now, queue, slots } = snapshot;
  const turn = nextTurn(snapshot);
  const pods = new Set(backends.filter(isServing));
  const actions: Action[] = [
    { type: 'open', shares: new Map(envoys.map((envoy) => [envoy, pods])) },
    { type: 'remember', records: { turn } },
  ];

  const waiters = queue[Symbol.iterator]();
  let waiter = waiters.next().value;
  let waiting = queue.size;
  const added = new Map<Backend, number>();
  const runningOn = (pod: Backend): number => (clusters.get(pod)?.granted ?? 0) + (added.get(pod) ?? 0);
  const kept: Slot[] = [];
  const spent = new Set<Backend>();
  for (const slot of slots.spare) {
    const { pod, last } = slot;
    const restsUntil = last?.end === 'missed' ? last.at + backOffMs(SLOT_REST, last.missedGrants - 1) : 0;
    const isUnderLoad = slots.running + queue.size > 0 || slots.spare.size > 1;
    const awaitsNextRequest = last?.end === 'ended' && now - last.at < SLOT_KEEP_MS && isUnderLoad;
    if (!mayBeUsed(snapshot, slot, turn) || !(waiter || awaitsNextRequest)) {
      actions.push({ type: 'release', slot });
      if (fn.onceOnly && last && last.end !== 'missed') spent.add(pod);
    } else if (waiter && isServing(pod) && runningOn(pod) < fn.requestsPerPod && now >= restsUntil) {
      actions.push({ type: 'grant', waiter, pod, slot });
      added.set(pod, (added.get(pod) ?? 0) + 1);
      waiter = waiters.next().value;
      waiting--;
    } else kept.push(slot);
  }
  // The executor deletes a `onceOnly` pod after its request.
  for (const backend of spent)
    if (runningOn(backend) === 0 && !kept.some(({ pod }) => pod === backend))
      actions.push({ type: 'drop', backend });
  if (kept.length > 0) actions.push({ type: 'plan again', afterMs: SLOT_KEEP_MS });

  const wanted = waiting - kept.filter(isUsable).length;
  actions.push({ type: 'keep calls', count: wanted });
  return now < turn.yieldsUntil ? actions : [...actions, ...planCalls(snapshot, wanted)];
}

/**
 * Whether a spare slot may take a request. A slot shows that its pod existed when the slot was taken, so after TRUST_MS
 * it is too old. One that has run a request is used again only if that request did not fail, the function is not
 * `onceOnly`, the slot is young, and this replica has not just given up its turn.
 */
function mayBeUsed({ fn, now }: LeasedSnapshot, { pod, takenAt, last }: Slot, turn: Turn): boolean {
  // The executor never names a `onceOnly` pod again, so one that was slow to answer is trusted from when it did.
  const trustedAt = fn.onceOnly && !last ? pod.usedAt : takenAt;
  if (pod.state === 'draining' || (isServing(pod) && now - trustedAt > TRUST_MS)) return false;
  if (!last || last.end === 'missed') return true;
  return (
    last.end === 'ended' && !fn.onceOnly && last.at - takenAt < SLOT_REUSE_MS && last.at >= turn.yieldsUntil
  );
}

/**
 * A turn begins when this replica has all the slots that it can get. It ends when the first request finishes after
 * TURN_MS. The replica then asks for nothing for a moment, if another may be waiting.
 */
function nextTurn(snapshot: LeasedSnapshot): Turn {
  const { calls, now, peers, slots, turn } = snapshot;
  const { beganAt, yieldsUntil } = turn;
  if (beganAt === undefined) {
    const isFull = slotsLeft(snapshot) + slots.returning <= 0 || (calls.atCapacity && slots.running > 0);
    return isFull && now >= yieldsUntil ? { beganAt: now, yieldsUntil } : turn;
  }
  if (![...slots.spare].some(({ last }) => last && last.end !== 'missed' && last.at - beganAt >= TURN_MS))
    return turn;
  const hasCompany = peers.all.length > 1 || now - calls.atCapacityAt < CONTENTION_MS;
  return { yieldsUntil: hasCompany ? now + YIELD_MS : yieldsUntil };
}

function planCalls(snapshot: LeasedSnapshot, wanted: number): Action[] {
  const { backends, calls, fn } = snapshot;
  const count = Math.max(0, Math.min(wanted, slotsLeft(snapshot), calls.limit) - calls.expected);
  // The executor would go on handing out a pod that is set aside here, for as long as that pod has free slots.
  const getsOnlyBadPods =
    calls.unhelpful === 'getServiceForFunction' &&
    !calls.failure &&
    !fn.onceOnly &&
    backends.every((pod) => !isServingOrExpected(pod) && isIP(pod.target.host));
  return Array.from({ length: count }, (_, index) => ({
    type: 'ask',
    call: getsOnlyBadPods && calls.expected + index === 0 ? 'ensureCapacity' : 'getServiceForFunction',
    patienceMs: fn.coldStartSeconds * 1000,
  }));
}
