import { retiredSentinel, socketsCluster } from '../contract/clusters.js';
import type { Upstream } from '../envoy/cluster-spec.js';
import { NO_CAP } from '../fission/admission.js';
import type { ClusterLoad, LoadReport } from '../xds/load-report.js';
import type { Grant, HeldRequest } from './held-request.js';
import type { Pool } from './pool.js';
import type { Usage } from './taps.js';

/** Where a cluster sends its requests: to one pod, or to any of a shared pool's addresses. */
export type Destination = { kind: 'pod'; upstream: Upstream } | { kind: 'shared'; upstreams: Upstream[] };

export const showsUse = (load: ClusterLoad | undefined): load is ClusterLoad =>
  load !== undefined && load.issued + load.inProgress > 0;

/** One numbered cluster of a pool, with its twin for WebSockets and the sentinel that retires it. */
export class Cluster {
  /** The Envoys that may admit to it. The others have its sentinel, and pass over it. */
  openTo: readonly string[] = [];
  openedAt = performance.now();
  /** Requests whose grant names this cluster, and that have not ended. */
  granted = 0;
  /** What each Envoy's last load report counted. An Envoy is absent until a report has covered the cluster. */
  readonly reported = new Map<string, { at: number; requests: number; sockets: number }>();
  /** Since when no Envoy has admitted to it. */
  private retiredAt = Infinity;
  /** The Envoys that were last given its sentinel: `all`, or a list. */
  private sentinel: string | undefined;
  private hasSockets = false;

  constructor(
    readonly name: string,
    private destination: Destination,
    private readonly usage: Usage,
    private readonly pool: Pool,
  ) {
    this.put(name);
  }

  get upstreams(): Upstream[] {
    return this.destination.kind === 'pod' ? [this.destination.upstream] : this.destination.upstreams;
  }

  /** The requests that run on it, from all Envoys. A pod's WebSockets are left out, as they are for its cap. */
  get running(): number {
    let total = 0;
    for (const { requests, sockets } of this.reported.values())
      total += requests + (this.destination.kind === 'pod' ? 0 : sockets);
    return Math.max(total, this.granted);
  }

  /** Only a shared cluster may be rewritten. A pod's cluster would forget its count of requests. */
  rewrite(upstreams: Upstream[]): void {
    this.destination = { kind: 'shared', upstreams };
    this.put(this.name);
    if (this.hasSockets) this.put(socketsCluster(this.name));
  }

  setOpenTo(openTo: readonly string[], envoys: readonly string[]): void {
    const retiredOn = envoys.filter((envoy) => !openTo.includes(envoy));
    const sentinel = openTo.length === 0 ? 'all' : JSON.stringify(retiredOn);
    this.openTo = openTo;
    if (sentinel === this.sentinel) return;
    this.sentinel = sentinel;
    this.openedAt = performance.now();
    this.retiredAt = Infinity;
    const { updates } = this.pool;
    const name = retiredSentinel(this.name);
    if (openTo.length === 0) {
      updates.put({ kind: 'sentinel', name });
      void this.pool.context.clusters.delivered(name).then(() => {
        if (this.sentinel === 'all') this.retiredAt = performance.now();
      });
    } else if (retiredOn.length > 0) {
      updates.put({ kind: 'sentinel', name, envoys: retiredOn });
    } else {
      updates.remove(name);
    }
  }

  /** A grant for this cluster and no other. */
  grantFor({ isHandshake }: HeldRequest): Grant {
    const { name, pool } = this;
    const cap = this.destination.kind === 'pod' ? pool.fn.requestsPerPod : NO_CAP;
    this.usage.usedAt = performance.now();
    if (!isHandshake) return { to: 'cluster', name, cap };
    this.openSockets();
    return { to: 'sockets', name, cap, handshakeMs: pool.fn.timeoutSeconds * 1000 };
  }

  openSockets(): void {
    if (!this.hasSockets) this.put(socketsCluster(this.name));
    this.hasSockets = true;
  }

  note({ envoy, clusters }: LoadReport): void {
    const at = performance.now();
    const load = clusters.get(this.name);
    const sockets = this.hasSockets ? clusters.get(socketsCluster(this.name)) : undefined;
    if (showsUse(load) || showsUse(sockets) || this.granted > 0) this.usage.usedAt = at;
    if (load) this.reported.set(envoy, { at, requests: load.inProgress, sockets: sockets?.inProgress ?? 0 });
    for (const reporter of this.reported.keys())
      if (!this.pool.context.envoys.has(reporter)) this.reported.delete(reporter);
  }

  /** Removing a cluster fails a request that is still dialling, and hides its sockets from load reports. */
  isRemovable(graceMs: number): boolean {
    const { granted, reported, retiredAt } = this;
    if (granted > 0 || performance.now() - retiredAt <= graceMs) return false;
    return [...reported.values()].every(
      ({ at, requests, sockets }) => at > retiredAt && requests + sockets === 0,
    );
  }

  /** The sentinel stays, because admission stops counting a pool's clusters at the first number that has neither. */
  remove(): void {
    this.pool.updates.remove(this.name);
    this.pool.updates.remove(socketsCluster(this.name));
  }

  private put(name: string): void {
    this.pool.updates.put({ ...this.destination, name, counted: this.name, fn: this.pool.fn });
  }
}
