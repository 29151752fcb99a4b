import type { AddressCall, Lease } from '../fission/executor.js';
import type { FissionFunction } from '../fission/objects.js';
import type { HostPort } from '../lib/host-port.js';
import type { LoadReport } from '../xds/load-report.js';
import type { Backend } from './backend.js';
import { Backends } from './backends.js';
import { ClusterUpdates } from './cluster-updates.js';
import type { Cluster } from './cluster.js';
import type { PoolContext } from './context.js';
import { ExecutorCalls } from './executor-calls.js';
import type { FailedAttempt, GrantEnd, HeldRequest } from './held-request.js';
import { plan } from './plan/plan.js';
import type { Action, PoolEvent, PoolSnapshot, Records } from './plan/snapshot.js';
import { PoolClusters, type ExistingClusters } from './pool-clusters.js';
import { Queue } from './queue.js';
import { takeTap } from './taps.js';
import { planRestMs } from './timings.js';

export interface PodView {
  address: string;
  state: 'serving' | 'probing' | 'retired';
  /** As of the last load report. */
  running: number;
}

const POD_STATES = {
  starting: 'probing',
  serving: 'serving',
  suspect: 'probing',
  draining: 'retired',
} as const;

/**
 * The waiters and backends of one generation of a function. Each event changes its records and calls `advance`, which
 * hands `plan` a snapshot and carries out the actions. `plan` decides on grants, deadlines and calls for pods.
 * `Backends` judges the health of pods, and `ExecutorCalls` paces the calls. Each kind of admission has a subclass.
 */
export abstract class Pool {
  /** What only this kind of pool knows. It is part of each snapshot. */
  abstract readonly records: Records;
  readonly queue = new Queue();
  readonly backends: Backends = new Backends(this);
  readonly calls: ExecutorCalls = new ExecutorCalls(this);
  readonly clusters: PoolClusters = new PoolClusters(this);
  readonly updates: ClusterUpdates;
  /** Since when it has had a backend that serves, if it has one. */
  servingSince: number | undefined;
  /** Set while the pool is closed. It is told of each pod that the executor still sends. */
  private onLatePod: ((executorAddress: string) => void) | undefined;
  private reportedAt = -Infinity;
  private restsUntil = -Infinity;
  private isPlanPostponed = false;
  private timer: NodeJS.Timeout | undefined;
  private timerAt = Infinity;

  constructor(
    readonly name: string,
    public fn: FissionFunction,
    readonly context: PoolContext,
  ) {
    this.updates = new ClusterUpdates(context.clusters);
  }

  /** The Envoys that are connected or have a waiter. A waiter can come before its Envoy's xDS stream does. */
  get envoys(): string[] {
    return [...new Set([...this.context.envoys, ...this.queue.byEnvoy.keys()])];
  }

  /** Whether its function has changed or gone, or the pool has been swept away. It then takes no new backend. */
  get isClosed(): boolean {
    return this.onLatePod !== undefined;
  }

  view(): PodView[] {
    return this.backends.all.map((backend) => ({
      address: backend.executorAddress,
      state: POD_STATES[backend.state],
      running: this.clusters.byBackend.get(backend)?.running ?? 0,
    }));
  }

  /** The backends that are due a tap. Each is returned once. */
  takeTaps(): Backend[] {
    return [...this.clusters.byBackend.keys()].filter((pod) => takeTap(pod, this.fn.idleSeconds));
  }

  adopt(existing: ExistingClusters): void {
    this.clusters.adoptPods(existing);
  }

  /** `missed` says that Envoy has just found no capacity for the request. */
  hold(request: HeldRequest, missed: boolean): void {
    const { queueLength } = this.context.settings;
    if (this.queue.size >= queueLength && !request.isReturning) {
      const message = `${queueLength} requests already wait for ${this.fn.key} (FISSION_ENVOY_QUEUE_LENGTH)`;
      request.refuse({ reason: 'capacity_exceeded', message });
      return;
    }
    if (this.queue.size === 0) this.calls.forgetOldFailure();
    if (missed) this.noteMiss?.(request);
    this.queue.add(request);
    this.advance();
  }

  /** Takes the ready pods that slices list. A leased pool ignores them, because it needs a slot for each request. */
  list(ready: HostPort[] = []): void {
    if (this.records.admission !== 'leased') this.backends.list(ready);
    this.advance();
  }

  /** The caller must call `advance`, once the request is back in the queue. */
  noteFailure(failed: FailedAttempt): void {
    this.backends.noteFailure(failed.cause, this.clusters.backendOf(failed));
  }

  note(report: LoadReport): void {
    this.clusters.note(report);
    this.noteLoad?.(report);
    this.reportedAt = performance.now();
    this.advance();
  }

  /** Takes an address from the executor. Returns false if it is no help, so that the next call waits. */
  supply(lease: Lease, call: AddressCall): boolean {
    if (this.onLatePod) {
      this.onLatePod(lease.executorAddress);
      void lease.release();
      return true;
    }
    const isReinstated = this.backends.reinstateIfOnly(lease, call);
    return this.take(lease, call) || isReinstated;
  }

  open(fn: FissionFunction): void {
    this.fn = fn;
    this.onLatePod = undefined;
  }

  /** Ends the pool, and hands over its waiters. Running requests finish where they are. */
  close(onLatePod: (executorAddress: string) => void): HeldRequest[] {
    const waiters = [...this.queue];
    for (const request of waiters) request.leaveQueue?.();
    this.onLatePod = onLatePod;
    for (const backend of this.backends.all) this.backends.drop(backend);
    this.list();
    return waiters;
  }

  /**
   * Plans again. A plan takes time for each backend, so a large pool rests after each one. During the rest the plan is
   * put off until `restsUntil`, and one plan then covers all the events that came meanwhile.
   */
  advance(): void {
    this.isPlanPostponed = performance.now() < this.restsUntil;
    if (this.isPlanPostponed) this.advanceWithin(0);
    else this.planNow();
  }

  planNow(event?: PoolEvent): void {
    const now = performance.now();
    this.isPlanPostponed = false;
    const { backends, calls, context, envoys, fn, isClosed, queue, reportedAt } = this;
    this.servingSince = backends.serving.length > 0 ? (this.servingSince ?? now) : undefined;
    this.updates.keepOnly(envoys);
    calls.count(now);
    const common: PoolSnapshot = {
      now,
      event,
      fn,
      isClosed,
      envoys,
      queue,
      calls,
      reportedAt,
      settings: context.settings,
      peers: context.peers,
      executorGivesNames: context.executorGivesNames,
      backends: backends.all,
      clusters: this.clusters.byBackend,
    };
    // A spread would give each snapshot a new shape in V8, and be slow.
    const actions = plan(Object.assign(common, this.records));
    const plannedAt = performance.now();
    this.restsUntil = plannedAt + planRestMs(backends.byAddress.size, plannedAt - now);
    for (const action of actions) this.perform(action);
  }

  /** Records an address for `supply`, and says whether it helps. */
  protected abstract take(lease: Lease, call: AddressCall): boolean;
  protected noteMiss?(request: HeldRequest): void;
  protected noteLoad?(report: LoadReport): void;

  /** A subclass carries out the actions that only its own rules give, and passes the others on to here. */
  protected perform(action: Action): void {
    if (action.type === 'refuse') action.waiter.refuse(action.refusal);
    else if (action.type === 'drop') this.backends.drop(action.backend);
    else if (action.type === 'reinstate') this.backends.reinstate(action.backend);
    else if (action.type === 'open') this.clusters.open(action.shares);
    else if (action.type === 'remember') Object.assign(this.records, action.records);
    else if (action.type === 'ask') this.calls.ask(action.call, action.patienceMs);
    else if (action.type === 'keep calls') this.calls.keep(action.count);
    else if (action.type !== 'plan again') throw new Error(`This pool cannot perform "${action.type}"`);
    else if (action.afterMs === 0) this.planNow();
    else this.advanceWithin(action.afterMs);
  }

  /** Sends a request to this cluster, or without one to whichever pod Envoy finds free. */
  protected grant(request: HeldRequest, cluster: Cluster | undefined, onEnd?: (end: GrantEnd) => void): void {
    const grant = cluster?.grantFor(request) ?? { to: 'pool', name: this.name, cap: this.fn.requestsPerPod };
    if (cluster) cluster.granted++;
    request.grant(grant, this.updates.allDelivered(request.arrival.envoy), (end) => {
      if (cluster) cluster.granted--;
      onEnd?.(end);
    });
  }

  protected advanceWithin(milliseconds: number): void {
    const now = performance.now();
    const at = Math.max(now + milliseconds, this.restsUntil);
    if (at >= this.timerAt) return;
    clearTimeout(this.timer);
    this.timerAt = at;
    this.timer = setTimeout(() => {
      this.timerAt = Infinity;
      // A waiter that can be granted by now must not be refused as overdue.
      if (this.isPlanPostponed && this.queue.size > 0) this.planNow();
      this.planNow({ type: 'tick' });
    }, at - now).unref();
  }
}
