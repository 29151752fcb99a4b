import { backendCluster, retiredSentinel, socketsCluster } from '../contract/clusters.js';
import type { Upstream } from '../envoy/cluster-spec.js';
import { removalGraceMs } from '../fission/dialling.js';
import { formatHostPort } from '../lib/host-port.js';
import type { LoadReport } from '../xds/load-report.js';
import { isTrusted, type Backend } from './backend.js';
import { Cluster, type Destination } from './cluster.js';
import type { FailedAttempt } from './held-request.js';
import type { Pool } from './pool.js';
import type { Usage } from './taps.js';

/** The names of the clusters that an Envoy has from an earlier control plane, each with its pod if it has one. */
export type ExistingClusters = ReadonlyMap<string, Upstream | undefined>;

/** Whether admission on that Envoy counts this number, because it has the cluster or the sentinel. */
export const hasNumber = (existing: ExistingClusters, name: string): boolean =>
  existing.has(name) || existing.has(retiredSentinel(name));

/**
 * A pool's clusters, numbered from 0: one for each pod, or a single shared one. Admission stops at the first absent
 * number, so a sentinel fills each gap.
 */
export class PoolClusters {
  /** Each pod's current cluster. An earlier one, for another IP address, may still be draining. */
  readonly byBackend = new Map<Backend, Cluster>();
  private readonly byIndex: (Cluster | undefined)[] = [];

  constructor(private readonly pool: Pool) {}

  get all(): Cluster[] {
    return this.byIndex.filter((cluster) => cluster !== undefined);
  }

  create(destination: Destination, usage: Usage, index = this.firstFree()): Cluster {
    while (this.byIndex.length < index) {
      this.pool.updates.put({ kind: 'sentinel', name: retiredSentinel(this.nameAt(this.byIndex.length)) });
      this.byIndex.push(undefined);
    }
    return (this.byIndex[index] = new Cluster(this.nameAt(index), destination, usage, this.pool));
  }

  /** Lets each Envoy admit to the pods of its share, and to no others. */
  open(shares: ReadonlyMap<string, ReadonlySet<Backend>>): void {
    const openTo = new Map<Cluster | undefined, string[]>();
    for (const [envoy, share] of shares)
      for (const pod of share) {
        const { address, executorAddress } = pod;
        // A DNS name may have come to stand for another IP address.
        if (address && this.byBackend.get(pod)?.upstreams[0]?.address.host !== address.host)
          this.byBackend.set(pod, this.create({ kind: 'pod', upstream: { address, executorAddress } }, pod));
        const cluster = this.byBackend.get(pod);
        openTo.set(cluster, [...(openTo.get(cluster) ?? []), envoy]);
      }
    const envoys = [...shares.keys()];
    for (const cluster of this.all) cluster.setOpenTo(openTo.get(cluster) ?? [], envoys);
  }

  adoptPods(existing: ExistingClusters): void {
    for (let index = 0; hasNumber(existing, this.nameAt(index)); index++) {
      const name = this.nameAt(index);
      const upstream = existing.get(name);
      if (!upstream || this.byIndex[index]) continue;
      const pod = this.pool.backends.adopt(upstream);
      const other = this.byBackend.get(pod);
      const cluster = this.create({ kind: 'pod', upstream }, pod, index);
      // If a pod has two clusters, the one that is not retired has its requests.
      if (!other || (other.openTo.length === 0 && existing.has(retiredSentinel(other.name))))
        this.byBackend.set(pod, cluster);
      if (existing.has(socketsCluster(name))) cluster.openSockets();
    }
  }

  note(report: LoadReport): void {
    const { backends } = this.pool;
    for (const cluster of this.all) {
      cluster.note(report);
      // An upload past the retry buffer never tells the hook that its dial failed, but it counts as an error.
      if (report.clusters.get(cluster.name)?.errors)
        for (const { executorAddress } of cluster.upstreams)
          void backends.redial(backends.byAddress.get(executorAddress));
    }
    for (const [pod, { name }] of this.byBackend) if (report.clusters.get(name)?.successes) pod.resets = 0;
    this.sweep();
  }

  /** The backend at which the attempt failed, if that can be told. */
  backendOf({ cause, cluster, host }: FailedAttempt): Backend | undefined {
    const upstreams = this.all.find(({ name }) => name === cluster)?.upstreams ?? [];
    // A shared cluster may have lost the pod since the request was sent, so only the Host shows which one reset it.
    const goesByHost = cause === 'reset' && this.pool.records.admission === 'shared';
    const upstream = upstreams.find(({ address, executorAddress }) =>
      goesByHost ? host === executorAddress || host === formatHostPort(address) : upstreams.length === 1,
    );
    return upstream && this.pool.backends.byAddress.get(upstream.executorAddress);
  }

  /** Removes the retired clusters that have drained. A trusted pod keeps its cluster, because it may soon get requests again. */
  private sweep(): void {
    const { byBackend, byIndex, pool } = this;
    const graceMs = removalGraceMs(pool.context.settings.dial);
    const pods = new Map([...byBackend].map(([pod, cluster]) => [cluster, pod]));
    for (const [index, cluster] of byIndex.entries()) {
      if (!cluster?.isRemovable(graceMs)) continue;
      const pod = pods.get(cluster);
      if (pod && isTrusted(pod, performance.now())) continue;
      if (pod) byBackend.delete(pod);
      cluster.remove();
      byIndex[index] = undefined;
    }
    while (byIndex.length > 0 && byIndex.at(-1) === undefined) {
      byIndex.pop();
      pool.updates.remove(retiredSentinel(this.nameAt(byIndex.length)));
    }
    pool.backends.sweep((backend) => byBackend.has(backend));
  }

  private firstFree(): number {
    const gap = this.byIndex.indexOf(undefined);
    return gap < 0 ? this.byIndex.length : gap;
  }

  private nameAt(index: number): string {
    return backendCluster(this.pool.name, index);
  }
}
