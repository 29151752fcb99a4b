/**
 * Which Envoy uses which pod. Each Envoy counts only its own requests, so a pod's cap holds only if one Envoy uses
 * it. `divide` gives every pod one owner. An Envoy that is left with too few borrows pods that others own.
 */
import { isSticky } from '../../fission/admission.js';
import { isServing, isTrusted, type Backend } from '../backend.js';
import { IDLE_MS, IDLE_POOL_MS, LONGEST_SETTLING_MS, SETTLING_MS, STEADY_USE_MS } from '../timings.js';
import { divide, hashOf, type Member } from './division.js';
import { isBehind } from './roll-call.js';
import type { CountedSnapshot } from './snapshot.js';

/** What one plan leaves for the next. Pods are named by their executor addresses. */
export class Division {
  /** The pods whose `createdAt` is no later than this have been divided among the replicas. */
  dividedUntil = -Infinity;
  /** The pods whose `createdAt` is no later than this were probably running before this replica learnt of them. */
  inheritedUntil = -Infinity;
  /** This replica's pods, and the peers and pods from which they were computed. */
  replicaShare = { inputs: '', pods: new Set<string>() };
  /** The ids of the Envoys, joined with commas. It shows the next plan whether one has come or gone. */
  envoys = '';
  /** The Envoy that owns each of this replica's pods. */
  owners = new Map<string, string>();
  /** The pod that each Envoy without a pod of its own has borrowed. */
  loans = new Map<string, Backend>();
}

interface Sharing {
  shares: Map<string, Set<Backend>>;
  /** How many more pods the Envoys want. */
  shortfall: number;
  division: Division;
  /** Whether there are new pods that have not been divided among the replicas yet. */
  isSettling: boolean;
}

const addressOf = ({ executorAddress }: Backend): string => executorAddress;

/** `wanted` has every Envoy, with the pods that its requests call for if it has waiters, and otherwise 0. */
export function sharePods(
  snapshot: CountedSnapshot,
  wanted: Map<string, number>,
  atPodLimit: boolean,
): Sharing {
  const { backends, calls, envoys, fn, now, peers, queue } = snapshot;
  // Pods that are set aside here are divided too, because other replicas may not have set them aside.
  const pods = backends.filter((pod) => isTrusted(pod, now));
  const serving = pods.filter(isServing);
  if (isSticky(fn)) {
    // A sticky key must find the same pod on every Envoy, so each keeps the cap by its own count alone.
    const shares = new Map(envoys.map((envoy) => [envoy, new Set(serving)]));
    const shortfall = Math.max(serving.length, ...wanted.values()) - serving.length;
    return { shares, shortfall, division: new Division(), isSettling: false };
  }

  const { dividedUntil, inheritedUntil } = settle(snapshot, pods);
  const isNew = (pod: Backend): boolean => pod.createdAt > dividedUntil;
  // Until it is divided, a new pod belongs to the replica that asked for it. One that no call of ours brought is another's.
  const isOthers = (pod: Backend): boolean => isNew(pod) && pod.suppliedBy.size === 0;
  const divided = pods.filter((pod) => !isNew(pod));
  const replicaShare = shareOfReplica(snapshot, divided, inheritedUntil);
  const own = serving.filter((pod) => (isNew(pod) ? !isOthers(pod) : replicaShare.pods.has(addressOf(pod))));

  // An Envoy without waiters still wants one pod if it makes steady, heavy use of a borrowed one. The borrowed pod
  // then does not count towards what it has.
  const wantedOwn = new Map(
    [...wanted].map(([envoy, count]) => [envoy, count || Number(hasOutgrownLoan(snapshot, envoy))]),
  );
  const owners = divide(own.map(addressOf), envoyMembers(snapshot, own, wantedOwn, atPodLimit));

  const shares = new Map<string, Set<Backend>>();
  const loans = new Map<string, Backend>();
  let shortfall = 0;
  for (const [envoy, count] of wantedOwn) {
    const share = new Set(own.filter((pod) => owners.get(addressOf(pod)) === envoy));
    if (share.size === 0) {
      // If a pod is on its way for this Envoy's waiters, they do not crowd onto one that others have just taken.
      const awaitsPod = !atPodLimit && queue.byEnvoy.has(envoy) && calls.expected > 0;
      const lendable = awaitsPod ? [] : serving.filter((pod) => atPodLimit || !isOthers(pod));
      const earlier = serving.find((pod) => pod === snapshot.division.loans.get(envoy));
      const loan = earlier ?? lendable[hashOf(peers.self + envoy) % lendable.length];
      if (loan) loans.set(envoy, loan);
      if (loan) share.add(loan);
    }
    shares.set(envoy, share);
    shortfall += Math.max(0, count - (loans.has(envoy) && hasOutgrownLoan(snapshot, envoy) ? 0 : share.size));
  }
  const remembered = { dividedUntil, inheritedUntil, replicaShare, envoys: envoys.join(), owners, loans };
  const division = Object.assign(new Division(), remembered);
  return { shares, shortfall, division, isSettling: pods.some(isNew) };
}

/** Replicas do not talk, so they divide new pods only once all of them can be expected to know the same ones. */
function settle(
  snapshot: CountedSnapshot,
  pods: Backend[],
): Pick<Division, 'dividedUntil' | 'inheritedUntil'> {
  const { busyAt, calls, division, now, peers } = snapshot;
  const times = pods.map(({ createdAt }) => createdAt).filter((time) => time > division.dividedUntil);
  if (times.length === 0) return division;
  const [firstAt, lastAt] = [Math.min(...times), Math.max(...times)];
  // If this replica has had to add pods, the load is new, and so are the pods that it finds the others have added.
  const isGrowing = calls.expected > 0 || pods.some(({ suppliedBy }) => suppliedBy.has('ensureCapacity'));
  const areOld = isBehind(snapshot) && !isGrowing;
  const haveSettled = now - lastAt > SETTLING_MS || now - firstAt > LONGEST_SETTLING_MS;
  const dividesNow = areOld || haveSettled || peers.all.length === 1 || now - busyAt >= IDLE_POOL_MS;
  return {
    dividedUntil: dividesNow ? lastAt : division.dividedUntil,
    inheritedUntil: areOld || division.inheritedUntil === -Infinity ? lastAt : division.inheritedUntil,
  };
}

function shareOfReplica(
  { division, now, peers }: CountedSnapshot,
  pods: Backend[],
  inheritedUntil: number,
): Division['replicaShare'] {
  const { all, changedAt, self } = peers;
  const addresses = pods.map(addressOf);
  if (all.length === 1) return { inputs: '', pods: new Set(addresses) };
  const working = peers.workingAt(now);
  const inputs = [working, ...all, ...addresses].join();
  if (inputs === division.replicaShare.inputs) return division.replicaShare;

  const owners = divide(
    addresses,
    all.map((name) => ({ name })),
  );
  const share = new Set(addresses.filter((pod) => owners.get(pod) === self));
  if (working < all.length) {
    // A rolling restart adds replicas but no load, so it should start no pod. Each replica borrows until it has as
    // many pods as before the restart, beginning with those that it had.
    const old = pods.filter(({ createdAt }) => createdAt < changedAt || createdAt <= inheritedUntil);
    for (const pod of [...addresses.filter((each) => division.replicaShare.pods.has(each)), ...addresses])
      if (share.size < Math.floor(old.length / working)) share.add(pod);
  }
  return { inputs, pods: share };
}

/** A replica knows what each of its Envoys needs, and tells `divide` by their bounds. */
function envoyMembers(
  { division, envoys, now }: CountedSnapshot,
  pods: Backend[],
  wanted: Map<string, number>,
  atPodLimit: boolean,
): Member[] {
  const isBusy = ({ usedAt }: Backend): boolean => now - usedAt <= IDLE_MS;
  const members = [...wanted].map(([name, count]) => {
    const owned = pods.filter((pod) => division.owners.get(addressOf(pod)) === name);
    const busy = owned.filter(isBusy);
    return {
      name,
      count,
      busy: busy.length,
      owned: [...busy, ...owned.filter((pod) => !isBusy(pod))].map(addressOf),
    };
  });
  // When an Envoy comes or goes, its callers move too, so the pods are evened out.
  if (envoys.join() !== division.envoys) return members;

  // An Envoy without waiters gives its idle pods to one that is short.
  const isAnyShort = members.some(({ count, owned }) => count > owned.length);
  const needOf = ({ count, busy, owned }: (typeof members)[number]): number =>
    isAnyShort && count === 0 ? busy : Math.max(count, owned.length);
  const isScarce = members.reduce((sum, member) => sum + needOf(member), 0) > pods.length;
  const unowned = members.reduce((rest, { owned }) => rest - owned.length, pods.length);
  return members.map((member) => {
    const need = needOf(member);
    // With enough pods, each Envoy gets what it needs and may keep the rest of its own. With too few, none gets more.
    if (!isScarce) return { ...member, least: need, most: Math.max(need, member.owned.length) + unowned };
    // A pod that moves while it is busy exceeds its cap for a moment, so that is done only when no more can be had.
    return { ...member, least: atPodLimit ? 0 : Math.min(need, member.owned.length), most: need };
  });
}

/** Whether an Envoy uses a borrowed pod so much that it should have one of its own. */
function hasOutgrownLoan({ division, occupancies }: CountedSnapshot, envoy: string): boolean {
  const use = division.loans.has(envoy) ? occupancies.get(envoy)?.loanUse : undefined;
  return use !== undefined && use.isHeavy && use.lastAt - use.firstAt >= STEADY_USE_MS;
}
