import { isIP } from 'node:net';
import type { Upstream } from '../envoy/cluster-spec.js';
import { connectTimeoutMs } from '../fission/dialling.js';
import { executorAddressOf } from '../fission/executor-address.js';
import type { AddressCall, Lease } from '../fission/executor.js';
import { backOffMs } from '../lib/back-off.js';
import type { HostPort } from '../lib/host-port.js';
import { Backend, isServing } from './backend.js';
import type { FailedAttempt } from './held-request.js';
import type { Pool } from './pool.js';
import { probe } from './probe.js';
import { pause, REPROBE_MS, SET_ASIDE } from './timings.js';

/** A healthy pod resets a request now and then, as when it closes an idle connection just too late. */
const RESETS_TO_SET_ASIDE = 3;

/** A pool's backends, and every change of their states. After a dial has changed one, the pool plans again. */
export class Backends {
  readonly byAddress = new Map<string, Backend>();

  constructor(private readonly pool: Pool) {}

  /** Draining ones too. */
  get all(): Backend[] {
    return [...this.byAddress.values()];
  }

  get serving(): Backend[] {
    return this.all.filter(isServing);
  }

  /** Takes an address that the executor has given. */
  name(executorAddress: string, target: HostPort): Backend {
    const backend = this.find(executorAddress, target);
    backend.namedAt = performance.now();
    if (backend.state === 'draining') {
      // When a new pod has failed its allowed dials, the pool asks for another. If all pods are slow to listen, that
      // would start ever more of them. So a pod is allowed one more failed dial for each pod that is still starting.
      const starting = this.all.filter(({ state }) => state === 'starting').length;
      backend.usedAt = backend.namedAt;
      this.probe(backend, 'starting', this.pool.context.settings.dial.attemptsPerAddress + starting);
    }
    return backend;
  }

  /** Takes all the pods that slices call ready. They need no probe. */
  list(ready: HostPort[]): void {
    const listed = new Map(ready.map((address) => [executorAddressOf(address), address]));
    for (const backend of this.all)
      if (backend.listed && !listed.has(backend.executorAddress)) this.drop(backend);
    for (const [executorAddress, address] of listed) {
      const backend = this.find(executorAddress, address);
      backend.listed = true;
      if (backend.state === 'draining') this.enter(backend, { state: 'serving', address });
    }
  }

  /** Takes a pod that an Envoy has from an earlier control plane. A slice or the executor must still confirm it. */
  adopt({ executorAddress, address }: Upstream): Backend {
    const known = this.byAddress.get(executorAddress);
    if (known) return known;
    const backend = this.find(executorAddress, address);
    this.enter(backend, { state: 'serving', address, usedAt: performance.now() });
    return backend;
  }

  drop(backend: Backend): void {
    this.enter(backend, { state: 'draining', listed: false, namedAt: -Infinity, resets: 0 });
    backend.suppliedBy.clear();
  }

  /** Forgets the draining backends, except those for which Envoy still has a cluster. */
  sweep(hasCluster: (backend: Backend) => boolean): void {
    for (const backend of this.byAddress.values())
      if (backend.state === 'draining' && !hasCluster(backend))
        this.byAddress.delete(backend.executorAddress);
  }

  /** `backend` is undefined if it is not known which one failed. */
  noteFailure(cause: FailedAttempt['cause'], backend: Backend | undefined): void {
    if (cause === 'refused' || (backend && !isServing(backend))) return;
    if (cause === 'reset') {
      if (backend) this.noteReset(backend);
      return;
    }
    if (backend) this.suspect(backend);
    // Pods often die together, and a request has too few attempts to find that out one by one.
    for (const other of this.serving) void this.redial(other);
  }

  /** Dials a serving backend, and sets it aside if that fails. */
  async redial(backend: Backend | undefined): Promise<void> {
    if (!backend?.address || backend.isBeingRedialled) return;
    const { address } = backend;
    const { network, settings } = this.pool.context;
    backend.isBeingRedialled = true;
    await network.dial(address, connectTimeoutMs(settings.dial)).catch(() => {
      if (backend.address === address) this.suspect(backend);
    });
    backend.isBeingRedialled = false;
    this.pool.advance();
  }

  /** Probes a backend that has been set aside, without waiting for its time to pass. */
  reinstate(backend: Backend): void {
    this.probe(backend, 'suspect', 1);
  }

  /** Reinstates a backend that resets requests, if the executor's answer shows that it has no other. */
  reinstateIfOnly({ executorAddress, address }: Lease, call: AddressCall): boolean {
    const backend = this.byAddress.get(executorAddress);
    const isOnly = call === 'ensureCapacity' || !isIP(address.host);
    if (!isOnly || !backend?.isAsideForResets) return false;
    this.reinstate(backend);
    return true;
  }

  private find(executorAddress: string, target: HostPort): Backend {
    const backend = this.byAddress.get(executorAddress) ?? new Backend(executorAddress, target);
    this.byAddress.set(executorAddress, backend);
    return backend;
  }

  /** Returns a test of whether the backend is still in this state. */
  private enter(backend: Backend, fields: Partial<Backend>): () => boolean {
    const moves = ++backend.moves;
    Object.assign(backend, { address: undefined, dialsLeft: 0, isAsideForResets: false }, fields);
    return () => backend.moves === moves;
  }

  private suspect(backend: Backend): void {
    this.warn(backend, 'could not dial a pod');
    this.probe(backend, 'suspect', 1);
  }

  private noteReset(backend: Backend): void {
    backend.resetAt = performance.now();
    const excess = ++backend.resets - RESETS_TO_SET_ASIDE;
    // At most about half of the pods are set aside for resets. If the function's own code is at fault, every pod
    // resets, and each one that was set aside would start another.
    if (excess < 0 || this.all.filter((pod) => pod.isAsideForResets).length >= this.serving.length) return;
    this.warn(backend, 'a pod keeps closing connections, and is set aside');
    this.setAside(backend, backOffMs(SET_ASIDE, excess), { isAsideForResets: true });
  }

  private setAside(backend: Backend, milliseconds: number, fields: Partial<Backend> = {}): void {
    const isStillAside = this.enter(backend, { ...fields, state: 'suspect' });
    void pause(milliseconds).then(() => {
      if (isStillAside()) this.probe(backend, 'suspect', 0);
    });
  }

  private probe(backend: Backend, state: 'starting' | 'suspect', dialsLeft: number): void {
    const { pool } = this;
    const since = performance.now();
    void probe(pool.context, backend.target, {
      isWanted: this.enter(backend, { state, dialsLeft }),
      isAwaited: () => pool.queue.size > 0 && (state === 'starting' || this.serving.length === 0),
      reached: (address) => {
        this.enter(backend, { state: 'serving', address });
        if (!backend.listed) backend.usedAt = performance.now();
        pool.advance();
      },
      failed: () => {
        backend.dialsLeft--;
        pool.advance();
      },
      gaveUp: (refusal) => {
        pool.context.log.warn({ function: pool.fn.key }, refusal.message);
        const hadServed = state === 'suspect' && backend.namedAt < since;
        if (backend.listed) this.setAside(backend, REPROBE_MS);
        else this.drop(backend);
        pool.planNow({ type: 'probe gave up', refusal, since, hadServed });
      },
    });
  }

  private warn({ executorAddress }: Backend, message: string): void {
    this.pool.context.log.warn({ function: this.pool.fn.key, pod: executorAddress }, message);
  }
}
