/** Snapshots for the activator's `plan`, each built from the few facts that a case is about. */
import { CountedRecords } from '../../src/activator/counted/counted-pool.js';
import { Occupancy } from '../../src/activator/counted/occupancy.js';
import { HeldRequest } from '../../src/activator/held-request.js';
import { Peers } from '../../src/activator/peers.js';
import { Queue } from '../../src/activator/queue.js';
import { fn } from './route-objects.js';

export const NOW = 1_000_000;

/** A pod that serves, that a slice lists, and that has been there for long. */
export function pod(number, fields = {}) {
  const address = { host: `10.0.0.${number}`, port: 8888 };
  return {
    ...{ executorAddress: `${address.host}:8888`, target: address, address, state: 'serving', listed: true },
    ...{ createdAt: 0, usedAt: NOW, tappedAt: NOW, namedAt: -Infinity, suppliedBy: new Set() },
    ...{ dialsLeft: 0, isAsideForResets: false, resets: 0, resetAt: -Infinity },
    ...fields,
  };
}

/** A pod that no slice lists, and that the executor last named so long ago. */
export const unlisted = (number, agoMs) => pod(number, { listed: false, namedAt: NOW - agoMs });

/** `waitedMs` has an entry for each waiter. They are all on the Envoy `a`. */
function common({ waitedMs = [], function: fields = {}, calls = {}, ...rest }) {
  const queue = new Queue();
  for (const [index, ms] of waitedMs.entries()) {
    const waiter = new HeldRequest({ envoy: 'a' }, false, () => undefined);
    queue.add(Object.assign(waiter, { retryId: `waiter-${index}`, since: NOW - ms }));
  }
  return {
    ...{ now: NOW, reportedAt: NOW, fn: fn('f', fields), queue, envoys: ['a'], backends: [] },
    settings: { queueTimeoutMs: 15_000, lookupTimeoutMs: 30_000 },
    peers: new Peers('10.1.0.1'),
    clusters: new Map(),
    calls: { pending: 0, expected: 0, limit: 256, atCapacity: false, askedAt: 0, atCapacityAt: 0, ...calls },
    ...rest,
  };
}

/** `running` is the number of requests that the hook has granted on the Envoy `a`. */
export function counted({ running = 0, lastRollCall = {}, ...facts }) {
  const snapshot = common(facts);
  const occupancies = new Map(snapshot.envoys.map((envoy) => [envoy, new Occupancy()]));
  occupancies.get('a').granted = running;
  const last = { outcome: 'done', perPod: 1, startedAt: 0, endedAt: 0, retryAt: 0, ...lastRollCall };
  return { ...new CountedRecords(), occupancies, lastRollCall: last, busyAt: NOW, ...snapshot };
}

export function leased({ spare = [], running = 0, ...facts }) {
  return {
    ...{ admission: 'leased', turn: { yieldsUntil: -Infinity } },
    slots: { spare: new Set(spare), running, returning: 0 },
    ...common({ backends: spare.map((slot) => slot.pod), ...facts }),
  };
}

export function shared({ service, ...facts }) {
  return {
    ...{ admission: 'shared', service, answeredAt: NOW, usedAt: NOW, hasListedPods: false, isClosed: false },
    ...common({ backends: service ? [service] : [], ...facts }),
  };
}
