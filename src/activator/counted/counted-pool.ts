import { isIP } from 'node:net';
import { queueSentinel } from '../../contract/clusters.js';
import type { AddressCall, Lease } from '../../fission/executor.js';
import { backOffMs } from '../../lib/back-off.js';
import type { LoadReport } from '../../xds/load-report.js';
import type { Backend } from '../backend.js';
import { showsUse } from '../cluster.js';
import type { HeldRequest } from '../held-request.js';
import { RAMP_AT_REST } from '../plan/scaling.js';
import { Division } from '../plan/shares.js';
import type { Action, PoolEvent } from '../plan/snapshot.js';
import { Pool } from '../pool.js';
import { IGNORE_REPORTS, IN_TRANSIT_MS } from '../timings.js';
import { Occupancy } from './occupancy.js';
import { holdRollCall, RollCallResult } from './roll-call.js';

export class CountedRecords {
  readonly admission = 'counted';
  /** One for each Envoy. */
  occupancies = new Map<string, Occupancy>();
  /** When the pool last had a waiter or a running request. */
  busyAt = -Infinity;
  /** When `ensureCapacity` last answered with an address that it had given before. */
  repeatedAt = -Infinity;
  isInRollCall = false;
  readonly lastRollCall = new RollCallResult();
  /** How many pods a roll call is to find for waiters, beyond those that it set out to confirm. */
  toFind = 0;
  /** The queue's sentinel is up until this time. */
  sentinelUntil = -Infinity;
  division = new Division();
  ramp = RAMP_AT_REST;
}

/** The pool of a poolmgr function whose requests Envoy admits by its own counts. */
export class CountedPool extends Pool {
  readonly records = new CountedRecords();
  private isSentinelUp = false;
  /** A request that comes before this time may have been sent to the hook by the sentinel, though a pod had capacity. */
  private divertsUntil = -Infinity;

  override planNow(event?: PoolEvent): void {
    const { records } = this;
    if (this.queue.size > 0) records.busyAt = performance.now();
    records.occupancies = new Map(this.envoys.map((envoy) => [envoy, this.occupancyOf(envoy)]));
    super.planNow(event);
  }

  protected override perform(action: Action): void {
    if (action.type === 'estimate') this.occupancyOf(action.envoy).unseen = action.unseen;
    else if (action.type === 'grant') this.admit(action.waiter, action.pod);
    else if (action.type === 'roll call') void holdRollCall(this, action);
    else if (action.type === 'sentinel') this.setSentinel(action.isUp);
    else if (action.type === 'hurry reports') this.context.needReports(this.name, action.on);
    else super.perform(action);
  }

  protected take(lease: Lease, call: AddressCall): boolean {
    // Envoy does the counting, so the slot goes back at once and a crash leaks none.
    void lease.release();
    if (!isIP(lease.address.host)) this.context.executorGivesNames = true;
    const { suppliedBy } = this.backends.name(lease.executorAddress, lease.address);
    const isNew = suppliedBy.size === 0;
    if (call === 'ensureCapacity' && suppliedBy.has(call)) this.records.repeatedAt = performance.now();
    suppliedBy.add(call);
    return isNew;
  }

  /** A miss shows that the pods which are open to that Envoy are full. */
  protected override noteMiss({ arrival: { envoy }, missedGrants, isHandshake }: HeldRequest): void {
    const now = performance.now();
    const { requestsPerPod } = this.fn;
    const occupancy = this.occupancyOf(envoy);
    const open = this.clusters.all.filter(({ openTo }) => openTo.includes(envoy));
    if (missedGrants > 0) {
      occupancy.noteFull(open.length * requestsPerPod, backOffMs(IGNORE_REPORTS, missedGrants - 1));
    } else if (!isHandshake && now >= this.divertsUntil) {
      // It shows nothing of a pod that has only just been opened: the request may have been routed before that.
      const tried = open.filter(({ openedAt }) => now - openedAt > IN_TRANSIT_MS);
      occupancy.noteFull(tried.length * requestsPerPod);
    }
  }

  protected override noteLoad({ envoy, clusters }: LoadReport): void {
    const { context, fn } = this;
    const { all } = this.clusters;
    if (all.some(({ name }) => showsUse(clusters.get(name)))) this.records.busyAt = performance.now();
    const occupancy = this.occupancyOf(envoy);
    occupancy.noteReport(envoy, all, fn.requestsPerPod, this.queue.byEnvoy.get(envoy));
    const loan = this.records.division.loans.get(envoy);
    const borrowed = loan && this.clusters.byBackend.get(loan);
    const fairPart = fn.requestsPerPod / (context.peers.all.length * context.envoys.size);
    occupancy.noteLoanUse(borrowed && clusters.get(borrowed.name), fairPart);
  }

  private setSentinel(isUp: boolean): void {
    if (isUp === this.isSentinelUp) return;
    this.isSentinelUp = isUp;
    const { clusters } = this.context;
    const name = queueSentinel(this.name);
    if (isUp) {
      this.divertsUntil = Infinity;
      clusters.put({ kind: 'sentinel', name });
    } else {
      clusters.remove(name);
      void clusters.delivered(name).then(() => {
        // Requests that Envoy diverted before it dropped the sentinel may still be on their way.
        if (!this.isSentinelUp) this.divertsUntil = performance.now() + IN_TRANSIT_MS;
      });
    }
  }

  private occupancyOf(envoy: string): Occupancy {
    const occupancy = this.records.occupancies.get(envoy) ?? new Occupancy();
    this.records.occupancies.set(envoy, occupancy);
    return occupancy;
  }

  private admit(request: HeldRequest, pod: Backend | undefined): void {
    const uncount = this.occupancyOf(request.arrival.envoy).countGrant(request.isHandshake);
    this.grant(request, pod && this.clusters.byBackend.get(pod), (end) => {
      uncount();
      // A request that has come back is first put at the head of the queue, and that plans again.
      if (end === 'ended') this.advance();
    });
  }
}
