import { EventEmitter } from 'node:events';
import type { Admission, PoolKey } from '../fission/admission.js';
import type { FissionFunction, FunctionEndpoints } from '../fission/objects.js';
import type { LoadReport, ReportPace } from '../xds/load-report.js';
import type { PoolContext, Surroundings } from './context.js';
import { HeldRequest, type Arrival, type FailedAttempt, type Refusal, type Visit } from './held-request.js';
import type { ExistingClusters } from './pool-clusters.js';
import type { PodView, Pool } from './pool.js';
import { Pools } from './pools.js';
import { Taps } from './taps.js';

/** Each time a request comes back to the hook it goes through one more internal connection, so the times are limited. */
const MOST_MISSED_GRANTS = 16;
const MOST_REFUSED_STREAMS = 5;

export interface PoolView {
  fn: FissionFunction;
  admission: Admission;
  /** False for an earlier generation whose requests are finishing. */
  current: boolean;
  waiting: number;
  /** Executor calls for an address that are under way. */
  asking: number;
  pods: PodView[];
}

export interface Wait {
  fn: FissionFunction;
  milliseconds: number;
  /** The part of `milliseconds` until the function had a pod. The rest was spent queueing. */
  startMilliseconds: number;
  /** Whether the function had nothing to serve with when the caller came. */
  cold: boolean;
  refusal?: Refusal;
}

interface Events {
  /** A held request has been sent on or refused. One that comes back is reported again, with its further wait. */
  waited: [Wait];
  /** Load reports are rare while there is no pool, and frequent while a waiter depends on the next one. */
  reportPace: [ReportPace];
}

/** Holds the requests for which Envoy found no capacity, and hands each to its function's pool. */
export class Activator extends EventEmitter<Events> {
  /** The requests that wait, or were held and still run, by retry id. */
  readonly requests = new Map<string, HeldRequest>();
  private readonly context: PoolContext;
  private readonly pools: Pools;
  private readonly taps = new Taps();
  private readonly envoys = new Set<string>();
  private readonly unanswered = new Map<HeldRequest, { pool: Pool; cold: boolean }>();
  /** The names of the pools whose waiters depend on the next load report. */
  private readonly awaitingReport = new Set<string>();
  private reportPace: ReportPace = 'rare';

  constructor(surroundings: Surroundings) {
    super();
    this.context = {
      ...surroundings,
      envoys: this.envoys,
      needReports: (pool, areUrgent) => {
        if (areUrgent) this.awaitingReport.add(pool);
        else this.awaitingReport.delete(pool);
        this.updateReportPace();
      },
    };
    this.pools = new Pools(this.context);
  }

  /** The number of requests that wait. */
  get held(): number {
    return this.unanswered.size;
  }

  view(): PoolView[] {
    return this.pools.all.map((pool) => ({
      fn: pool.fn,
      admission: pool.records.admission,
      current: !pool.isClosed,
      waiting: pool.queue.size,
      asking: pool.calls.expected,
      pods: pool.view(),
    }));
  }

  apply(
    functions: Map<PoolKey, FissionFunction | undefined>,
    endpoints: Map<PoolKey, FunctionEndpoints | undefined>,
  ): void {
    const displaced = [...functions].flatMap(([key, fn]) => this.pools.setFunction(key, fn));
    for (const [key, listed] of endpoints) this.pools.setEndpoints(key, listed);
    for (const request of displaced) this.enqueue(request, false);
  }

  /** Adopts the clusters that an Envoy already has. Call it before that Envoy is sent any. */
  connect(envoy: string, clusters: ExistingClusters): void {
    this.envoys.add(envoy);
    this.pools.adopt(clusters);
  }

  disconnect(envoy: string): void {
    this.envoys.delete(envoy);
    this.pools.advance();
  }

  /** Holds a request until it can answer `visit`. Returns the function to call when the visit's stream ends. */
  arrive(arrival: Arrival, visit: Visit): () => void {
    const request = this.requests.get(arrival.retryId ?? '') ?? this.track(arrival);
    request.begin(visit, arrival);
    const { failed } = arrival;
    const failedPool = failed && this.pools.owning(failed.cluster);
    if (failed) failedPool?.noteFailure(failed);
    const refusal = this.refusalForAttempts(request) ?? this.makePlaceFor(request);
    if (refusal) request.refuse(refusal);
    else this.enqueue(request, !failed);
    failedPool?.advance();

    // A request that has come back has several hook streams. The end of any of them means that the request is over.
    return () => {
      this.requests.delete(request.retryId);
      this.unanswered.delete(request);
      request.release();
    };
  }

  /** Records a failed attempt of a request that is not retried, and so does not come through `arrive`. */
  noteFailure(failed: FailedAttempt): void {
    const pool = this.pools.owning(failed.cluster);
    pool?.noteFailure(failed);
    pool?.advance();
  }

  note(report: LoadReport): void {
    const pools = this.pools.all;
    for (const pool of pools) pool.note(report);
    void this.taps.send(pools, this.context);
    this.pools.sweep();
    this.updateReportPace();
  }

  /** Before the process ends, returns every slot to the executor and cancels every call that could bring one. */
  releaseAll(): void {
    for (const pool of this.pools.all) {
      pool.close(() => undefined);
      pool.calls.cancelAll();
    }
    for (const request of this.requests.values()) request.release();
  }

  private track(arrival: Arrival): HeldRequest {
    const isHandshake = arrival.isWebSocket && !this.pools.functions.get(arrival.poolKey)?.streaming;
    const request = new HeldRequest(arrival, isHandshake, (refusal) => this.answered(request, refusal));
    this.requests.set(request.retryId, request);
    return request;
  }

  private answered(request: HeldRequest, refusal: Refusal | undefined): void {
    const { pool, cold = false } = this.unanswered.get(request) ?? {};
    this.unanswered.delete(request);
    if (!pool) return;
    const now = performance.now();
    const since = Math.max(request.since, request.missedAt);
    const startMilliseconds = cold ? Math.max(0, (pool.servingSince ?? now) - since) : 0;
    this.emit('waited', { fn: pool.fn, milliseconds: now - since, startMilliseconds, cold, refusal });
  }

  private refusalForAttempts(request: HeldRequest): Refusal | undefined {
    const { failedDials, missedGrants, refusedStreams, resets } = request;
    if (refusedStreams > MOST_REFUSED_STREAMS)
      return { reason: 'function_error', message: `the function refused the stream ${refusedStreams} times` };
    if (resets > 1) return { reason: 'function_error', message: 'the function closed the connection twice' };
    if (failedDials >= this.context.settings.dial.attempts) {
      return {
        reason: 'dial_error',
        message: `no pod could be dialled in ${failedDials} attempts (ROUTER_ROUND_TRIP_MAX_RETRIES)`,
      };
    }
    if (missedGrants >= MOST_MISSED_GRANTS) {
      return {
        reason: 'executor_unavailable',
        message: `Envoy found no capacity on any of the ${missedGrants} times that it was sent on`,
      };
    }
    return undefined;
  }

  /** When the router holds all that it may, the last waiter of a far longer queue is refused instead. */
  private makePlaceFor(request: HeldRequest): Refusal | undefined {
    const { heldLimit } = this.context.settings;
    if (this.held < heldLimit || request.isReturning) return undefined;
    const refusal: Refusal = {
      reason: 'capacity_exceeded',
      message: `the router already holds ${heldLimit} requests (FISSION_ENVOY_HELD_LIMIT)`,
    };
    const fn = this.pools.functions.get(request.arrival.poolKey);
    if (!fn) return refusal;
    const own = this.pools.of(fn).queue;
    const longest = this.pools.all.reduce((most, { queue }) => (queue.size > most.size ? queue : most), own);
    if (longest.size < 2 * (own.size + 1)) return refusal;
    [...longest].at(-1)?.refuse(refusal);
    return undefined;
  }

  private enqueue(request: HeldRequest, missed: boolean): void {
    const { poolKey } = request.arrival;
    const fn = this.pools.functions.get(poolKey);
    if (!fn) {
      request.refuse({ reason: 'function_not_found', message: `the function ${poolKey} no longer exists` });
      return;
    }
    const pool = this.pools.of(fn);
    this.unanswered.set(request, { pool, cold: pool.backends.serving.length === 0 });
    pool.hold(request, missed);
  }

  private updateReportPace(): void {
    const pace = this.awaitingReport.size > 0 ? 'frequent' : this.pools.byName.size > 0 ? 'regular' : 'rare';
    if (pace !== this.reportPace) this.emit('reportPace', (this.reportPace = pace));
  }
}
