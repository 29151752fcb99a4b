/** What `plan` is given and what it returns. A snapshot refers to the pool's own records, and is only read. */
import type { Upstream } from '../../envoy/cluster-spec.js';
import type { AddressCall } from '../../fission/executor.js';
import type { FissionFunction } from '../../fission/objects.js';
import type { Backend } from '../backend.js';
import type { Cluster } from '../cluster.js';
import type { ActivatorSettings } from '../context.js';
import type { CountedRecords } from '../counted/counted-pool.js';
import type { RollCallRequest } from '../counted/roll-call.js';
import type { ExecutorCalls } from '../executor-calls.js';
import type { HeldRequest, Refusal } from '../held-request.js';
import type { LeasedRecords, Slot } from '../leased-pool.js';
import type { Peers } from '../peers.js';
import type { Queue } from '../queue.js';
import type { SharedRecords } from '../shared-pool.js';

/** `plan` refuses waiters only at these events. It may grant and ask at any other time too. */
export type PoolEvent =
  | { type: 'tick' | 'call failed' }
  /**
   * `since` is when the probe began. `hadServed` says that the backend had served before the probe, and that the
   * executor has not named it again since the probe began.
   */
  | { type: 'probe gave up'; refusal: Refusal; since: number; hadServed: boolean };

export interface PoolSnapshot {
  now: number;
  event?: PoolEvent;
  fn: FissionFunction;
  isClosed: boolean;
  settings: ActivatorSettings;
  peers: Readonly<Peers>;
  executorGivesNames?: boolean;
  /** The Envoys that are connected or have a waiter. */
  envoys: readonly string[];
  queue: Omit<Queue, 'add' | 'delete'>;
  backends: readonly Backend[];
  clusters: ReadonlyMap<Backend, Readonly<Cluster>>;
  calls: Readonly<ExecutorCalls>;
  /** When the last load report came. Nothing is known of the use of backends since then. */
  reportedAt: number;
}

export type Records = CountedRecords | LeasedRecords | SharedRecords;
export type CountedSnapshot = PoolSnapshot & Readonly<CountedRecords>;
export type LeasedSnapshot = PoolSnapshot & Readonly<LeasedRecords>;
export type SharedSnapshot = PoolSnapshot & Readonly<SharedRecords>;
export type Snapshot = CountedSnapshot | LeasedSnapshot | SharedSnapshot;

/** The pool carries actions out in their order. */
export type Action =
  | { type: 'refuse'; waiter: HeldRequest; refusal: Refusal }
  /** `drop` stops new requests to a backend and lets it drain. `reinstate` probes one that has been set aside. */
  | { type: 'drop' | 'reinstate'; backend: Backend }
  /** Let each Envoy admit to these pods, and retire every other cluster. */
  | { type: 'open'; shares: ReadonlyMap<string, ReadonlySet<Backend>> }
  /** Point the shared cluster at these addresses, or retire it if there are none. */
  | { type: 'publish'; upstreams: Upstream[] }
  /** Send a waiter on. If no pod is named, Envoy chooses one of the pool's pods. */
  | { type: 'grant'; waiter: HeldRequest; pod?: Backend; slot?: Slot }
  | { type: 'release'; slot: Slot }
  /** Waiters stop counting on the call after `patienceMs`. */
  | { type: 'ask'; call: AddressCall; patienceMs: number }
  /** Only so many of the calls under way are still needed. */
  | { type: 'keep calls'; count: number }
  | ({ type: 'roll call' } & RollCallRequest)
  /** Store the new estimate of the requests that this Envoy has admitted without the hook. */
  | { type: 'estimate'; envoy: string; unseen: number }
  /** While the queue's sentinel is up, Envoy sends all requests to the hook, so that none overtakes a waiter. */
  | { type: 'sentinel'; isUp: boolean }
  /** Whether Envoy is to send load reports as often as it can. */
  | { type: 'hurry reports'; on: boolean }
  /** Keep these for the next snapshot. */
  | { type: 'remember'; records: Partial<Records> }
  | { type: 'plan again'; afterMs: number };

/** What a pool can offer its waiters. It decides how long they may wait. */
export interface Outlook {
  /** Whether a waiter may be served without a new pod. */
  canServe: boolean;
  /** Whether no more pods can be had. */
  atPodLimit: boolean;
  /** How many waiters the pods on their way will take. */
  covered: number;
}

/** The part of `plan` that differs with the kind of admission. */
export interface Rules<Kind extends Snapshot> {
  outlook(snapshot: Kind): Outlook;
  /** The backends that are no longer of use. */
  obsolete(snapshot: Kind): Backend[];
  /** Whether the pool has so little left that a backend which resets requests is better than none. */
  needsLastResort(snapshot: Kind, outlook: Outlook): boolean;
  /** Matches waiters with backends, and asks the executor for what is lacking. */
  serve(snapshot: Kind, outlook: Outlook): Action[];
}
