import type { AddressCall } from '../fission/executor.js';
import type { HostPort } from '../lib/host-port.js';
import type { Usage } from './taps.js';
import { keepIdleMs, TRUST_MS } from './timings.js';

/** A pod or a Service. `Backends` moves it from state to state. */
export class Backend implements Usage {
  readonly createdAt = performance.now();
  usedAt = this.createdAt;
  tappedAt = this.createdAt;
  /**
   * - `starting`: the executor has named it. It is dialled first, since a large upload cannot be retried.
   * - `serving`: it may get requests.
   * - `suspect`: it is set aside, for a time or until a probe reaches it.
   * - `draining`: it gets no more requests, and is forgotten when its last one has ended. A new backend begins so.
   */
  state: 'starting' | 'serving' | 'suspect' | 'draining' = 'draining';
  /** How often it has entered a state. A probe or a timer that began at another count is void. */
  moves = 0;
  /** Its IP address, while it is serving. */
  address: HostPort | undefined;
  /** While it is probed: how many more dials may fail before another backend is wanted in its place. */
  dialsLeft = 0;
  isAsideForResets = false;
  /** Whether a dial is under way to see if it still serves. */
  isBeingRedialled = false;
  /** Whether an EndpointSlice lists it. */
  listed = false;
  /**
   * When the executor last gave its address. A roll call also renews this while the executor is down. It is -Infinity
   * if the executor has not named it since it was listed, adopted or dropped.
   */
  namedAt = -Infinity;
  /** The kinds of call that have brought it for this pool's waiters. */
  readonly suppliedBy = new Set<AddressCall>();
  /** How many connections it has closed on a request since its last good reply, and when it last did. */
  resets = 0;
  resetAt = -Infinity;

  constructor(
    readonly executorAddress: string,
    /** What is dialled. Its host may be a DNS name. */
    readonly target: HostPort,
  ) {}
}

export const isServing = ({ state }: Backend): boolean => state === 'serving';

/** Whether it is being probed, and is expected to answer soon. */
export const isExpected = ({ dialsLeft }: Backend): boolean => dialsLeft > 0;

export const isServingOrExpected = (backend: Backend): boolean => isServing(backend) || isExpected(backend);

/** Whether a slice or the executor says that the address is still a pod of this function. */
export const isTrusted = ({ listed, namedAt }: Backend, now: number): boolean =>
  listed || now - namedAt < TRUST_MS;

/** Whether it would serve, but gets no requests until the executor names it again. */
export const isUnconfirmed = (pod: Backend, now: number): boolean => isServing(pod) && !isTrusted(pod, now);

/** Whether no slice lists it, and it has been idle for so long that the executor may reap it. */
export function isStale({ listed, usedAt, namedAt }: Backend, idleSeconds: number, now: number): boolean {
  return !listed && now - Math.max(usedAt, namedAt) > keepIdleMs(idleSeconds);
}
